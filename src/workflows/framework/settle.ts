import { TeaError } from '../../errors.ts'
import { loadConfiguration } from '../../run/config/configuration.ts'
import { loadCustomisation } from '../../run/config/customisation.ts'
import { recoverBeforeWriting } from '../../run/recovery.ts'
import { projectMasker } from '../../run/secrets.ts'
import { resolveSkill } from '../../run/skill.ts'
import { captureFile, keepContent } from '../../store/file-state.ts'
import { changeFiles } from '../../store/file-transaction.ts'
import type { Project } from '../../store/project.ts'
import { transact } from '../../store/transaction.ts'
import { recordReversible } from '../../store/undo.ts'
import { parseFrontmatter } from '../../verify/framework/frontmatter.ts'
import { parseJournal } from '../../verify/framework/parse-journal.ts'
import { PHASES } from '../../verify/framework/request.ts'
import { hooksOf, unsettledHooks } from './hooks.ts'
import { withJournalLock } from './lock.ts'
import { placeOf, readRecord } from './paths.ts'

export interface Settlement {
  key: string
  /** `done` if the hook had its effect; `rerun` lets the next Resume run it. */
  disposition: 'done' | 'rerun'
  note?: string | undefined
  skillRoot?: string | undefined
}

/** Records a person's decision on a hook that is uncertain, or whose text changed after it ran. `undo` reverses it. */
export async function settleHook(
  project: Project,
  { key, disposition, note = '', skillRoot }: Settlement,
): Promise<void> {
  const configuration = await loadConfiguration(project)
  const place = placeOf(project, configuration.testArtifacts)
  const { root } = resolveSkill(project, 'framework', skillRoot)
  const customisation = await loadCustomisation(project, {
    workflow: 'framework',
    skillRoot: root,
    configuration,
    phases: [],
  })
  const hooks = hooksOf(customisation, PHASES)

  const settled = (): Buffer => {
    const bytes = readRecord(project, place.journal)
    const journal = bytes && parseJournal(bytes, place.journal, (path) => path)
    const open = journal ? unsettledHooks(journal, hooks) : []
    if (!bytes || !journal || !open.includes(key)) {
      throw new TeaError('NOTHING_TO_SETTLE', `${place.journal} has no uncertain hook called ${key}.`, {
        hint: open.length > 0 ? `Name one of: ${open.join(', ')}` : 'Nothing needs settling.',
      })
    }
    const { document, fields, body } = parseFrontmatter(bytes, place.journal)
    const without = (keys: string[] | null) => (keys ?? []).filter((each) => each !== key)
    document.set('hooks_completed', [...without(journal.hooksCompleted), ...(disposition === 'done' ? [key] : [])])
    if (disposition === 'rerun') document.set('hooks_started', without(journal.hooksStarted))
    else if (key in hooks) document.set('hook_instructions', { ...journal.hookTexts, [key]: hooks[key] })
    const time = project.store.host.now().toISOString()
    const entry = { key, disposition, answer: projectMasker(project).text(note), time }
    document.set('hook_recoveries', [fields.hook_recoveries ?? [], entry].flat())
    return Buffer.from(`---\n${document.toString({ lineWidth: 0 })}---\n${body}`)
  }
  // Tried once before the lock is taken, so that a refusal writes nothing.
  settled()
  await withJournalLock(place, async () => {
    await recoverBeforeWriting(project)
    await transact(project.store, (transaction) =>
      changeFiles(project, transaction, {
        verb: 'settle',
        async plan() {
          const { journal: path } = place
          const before = await captureFile(project, transaction, path)
          return [{ path, before, after: before && { ...before, content: keepContent(transaction, path, settled()) } }]
        },
        commit(state, draft, { files }) {
          draft.subject = key
          recordReversible(project, transaction, state, { verb: 'settle', subject: key, files })
        },
      }),
    )
  })
}
