import type { Diagnostic } from '../envelope.ts'
import { unfinishedRuns } from '../run/recovery.ts'
import { isInState, newFileMode } from '../store/file-state.ts'
import { shortId } from '../store/link.ts'
import { type Run, StartRecordSchema } from '../store/manifest.ts'
import type { Project } from '../store/project.ts'
import { publishedRuns, reportsOf } from '../store/publication.ts'
import { seriesOf, storedRef } from '../store/ref-names.ts'
import { loadView } from './run-view.ts'
import { storeCommand } from './store-command.ts'
import { cyan, green, indent, oneLine, verdictWord, yellow } from './text.ts'
import { table } from './text-table.ts'

const MAX_SHOWN_REASONS = 8

export default storeCommand({
  about: ['It also lists reports that were edited, and work that is unfinished. It writes nothing.'],
  options: { check: { help: 'Exit 1 if it finds any of those' } },
  examples: ['status', 'status --check'],
  async run({ flags, openProject }) {
    const project = await openProject()
    const published = await describePublished(project)
    const unfinished = describeUnfinished(project)
    const level = flags.check ? 'error' : 'warning'
    const finding = (code: string, message: string): Diagnostic => ({ code, level, message })
    const diagnostics = [
      ...published.flatMap(({ scope, stale, reasons, editedReports }) => [
        ...(stale
          ? [finding('STALE_VERDICT', `${scope} is stale: ${reasons.slice(0, MAX_SHOWN_REASONS).join('; ')}`)]
          : []),
        ...editedReports.map(({ path, change }) => finding('REPORT_EDITED', `The report ${path} was ${change}.`)),
      ]),
      ...unfinished
        .filter(({ state }) => state === 'interrupted')
        .map(({ scope }) => finding('UNFINISHED_WORK', `${scope} was interrupted.`)),
    ]
    const nextActions = [
      published.some(({ stale }) => stale) && { command: 'tea trace', reason: 'Trace each stale scope again' },
      ...published
        .filter(({ stale, editedReports }) => !stale && editedReports.length > 0)
        .map(({ run }) => ({ command: `tea publish ${shortId(run)}`, reason: 'Write its reports again' })),
      unfinished.some(({ state }) => state !== 'running') && {
        command: 'tea recover',
        reason: 'Clear up interrupted work',
      },
    ].filter((action) => action !== false)

    const text = () => {
      const heads = table(
        published.map(({ scope, run, outcome, stale }) => [
          scope,
          cyan(shortId(run)),
          verdictWord(outcome ?? ''),
          stale ? yellow('stale') : green('current'),
        ]),
      ).split('\n')
      const blocks = published.flatMap(({ reasons, editedReports }, index) => {
        const more = reasons.length > MAX_SHOWN_REASONS ? [`and ${reasons.length - MAX_SHOWN_REASONS} more`] : []
        const reports = editedReports.map(({ path, change }) => `report ${change}: ${path}`)
        return [
          heads[index],
          ...[...reasons.slice(0, MAX_SHOWN_REASONS), ...more, ...reports].map((line) => indent(oneLine(line))),
        ]
      })
      return [
        blocks.join('\n') || 'Nothing is published in this worktree.',
        table(unfinished.map(({ scope, state }) => [yellow(state), scope])),
        nextActions.map(({ command, reason }) => `${reason}: ${command}`).join('\n'),
      ]
        .filter(Boolean)
        .join('\n\n')
    }
    return {
      data: { root: project.root, store: project.store.path, published, unfinished },
      diagnostics,
      nextActions,
      text,
    }
  },
})

async function describePublished(project: Project) {
  const runs = publishedRuns(project)
  const reasonsOf = new Map<Run, string[]>()
  for (const kind of new Set(runs.map((run) => run.kind))) {
    const ofKind = runs.filter((run) => run.kind === kind)
    const reasons = await (await loadView(kind)).staleness?.(project, ofKind)
    for (const [index, run] of ofKind.entries()) reasonsOf.set(run, reasons?.[index] ?? [])
  }
  return runs.map((run) => {
    const reasons = reasonsOf.get(run) ?? []
    const editedReports = reportsOf(project.store.objects, run)
      .filter(({ path, content }) => !isInState(project, path, content && { content, mode: newFileMode() }, 'bytes'))
      .map(({ path, content }) => {
        const exists = project.store.host.disk.lstat(`${project.root}/${path}`) !== undefined
        return { path, change: !exists ? 'removed' : content ? 'edited' : 'added' }
      })
    return {
      scope: seriesOf(run),
      key: run.key,
      run: run.id,
      outcome: run.outcome,
      stale: reasons.length > 0,
      reasons,
      editedReports,
    }
  })
}

function describeUnfinished({ store, scopes }: Project): { scope: string; state: 'running' | 'interrupted' }[] {
  const runs = unfinishedRuns(store).map(({ start, owner }) => ({
    scope: seriesOf(store.objects.readNode(StartRecordSchema, start)),
    state: store.host.isDead(owner) ? ('interrupted' as const) : ('running' as const),
  }))
  const isPending = store.state.refs.get(storedRef(scopes, 'pending')) !== undefined
  return isPending ? [...runs, { scope: 'A change of files', state: 'interrupted' }] : runs
}
