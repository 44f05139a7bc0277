import { relative } from 'node:path'
import type { Diagnostic, NextAction } from '../envelope.ts'
import { unfinishedRuns } from '../run/recovery.ts'
import { shortId } from '../store/link.ts'
import { type Run, StartRecordSchema } from '../store/manifest.ts'
import type { Project } from '../store/project.ts'
import { editedReports, isRevoked, publishedAnywhere, publishedRuns } from '../store/publication.ts'
import { seriesOf, storedRef } from '../store/ref-names.ts'
import { loadView } from './run-view.ts'
import { storeCommand } from './store-command.ts'
import { bold, cyan, dim, green, indent, oneLine, plural, verdictWord, yellow } from './text.ts'
import { table } from './text-table.ts'

const MAX_SHOWN = 8

type Verdict = ReturnType<typeof identify>
type PublishedVerdict = Awaited<ReturnType<typeof describePublished>>[number]

export default storeCommand({
  about: ['It also lists reports that were edited, and work that is unfinished. It writes nothing.'],
  options: { check: { help: 'Exit 1 if it finds any of those, or if nothing is published here' } },
  examples: ['status', 'status --check'],
  async run({ flags, openProject, cwd, terminal }) {
    const project = await openProject({ checks: flags.check })
    const published = await terminal.during('Comparing with the files', () => describePublished(project, cwd))
    const elsewhere = published.length === 0 ? publishedAnywhere(project).map(identify) : []
    const unfinished = describeUnfinished(project)
    const level = flags.check ? 'error' : 'warning'
    const finding = (code: string, message: string): Diagnostic => ({ code, level, message })
    const diagnostics = [
      ...(flags.check && published.length === 0
        ? [finding('NOTHING_PUBLISHED', 'Nothing is published in this worktree, so no verdict could be checked.')]
        : []),
      ...published.flatMap(({ scope, stale, reasons, editedReports }) => [
        ...(stale ? [finding('STALE_VERDICT', `${scope} is stale: ${reasons.slice(0, MAX_SHOWN).join('; ')}`)] : []),
        ...editedReports.map(({ path, change }) => finding('REPORT_EDITED', `The report ${path} was ${change}.`)),
      ]),
      ...unfinished
        .filter(({ state }) => state === 'interrupted')
        .map(({ scope }) => finding('UNFINISHED_WORK', `${scope} was interrupted.`)),
    ]
    const nextActions: NextAction[] = [
      ...(unfinished.some(({ state }) => state === 'interrupted')
        ? [{ command: 'tea recover', reason: 'Clear up interrupted work' }]
        : []),
      ...published.flatMap(({ scope, run, stale, rerun, editedReports }) => {
        if (stale) return rerun ? [{ command: rerun, reason: `Decide ${scope} again` }] : []
        const reason = `Write the reports of ${scope} again`
        return editedReports.length > 0 ? [{ command: `tea publish ${shortId(run)}`, reason }] : []
      }),
      ...(published.length + elsewhere.length === 0
        ? [{ command: 'tea trace --agent builtin', reason: 'Publish a first verdict' }]
        : []),
    ]
    const steps = shorten(nextActions.map(({ command }) => oneLine(command)))
    return {
      data: { root: project.root, store: project.store.path, published, elsewhere, unfinished },
      diagnostics,
      nextActions,
      text: () =>
        [
          publishedText(published) || 'Nothing is published in this worktree.',
          elsewhere.length > 0 && elsewhereText(elsewhere),
          table(unfinished.map(({ scope, state }) => [yellow(state), scope])),
          steps.length > 0 && `${dim('Next:')} ${indent(steps.join('\n'), 'Next: '.length).trimStart()}`,
        ]
          .filter(Boolean)
          .join('\n\n'),
    }
  },
})

const identify = (run: Run) => ({ scope: seriesOf(run), key: run.key, run: run.id, outcome: run.outcome })
const cellsOf = ({ scope, run, outcome }: Verdict) => [scope, cyan(shortId(run)), verdictWord(outcome ?? 'no gate')]

function shorten(lines: string[]): string[] {
  return lines.length > MAX_SHOWN ? [...lines.slice(0, MAX_SHOWN), dim(`and ${lines.length - MAX_SHOWN} more`)] : lines
}

function publishedText(published: PublishedVerdict[]): string {
  const heads = table(published.map((each) => [...cellsOf(each), each.stale ? yellow('stale') : green('current')]))
  const lines = heads.split('\n')
  return published
    .flatMap(({ reasons, editedReports }, index) => {
      const reports = editedReports.map(({ path, change }) => `report ${change}: ${path}`)
      return [lines[index], ...[...shorten(reasons), ...reports].map((line) => indent(oneLine(line)))]
    })
    .join('\n')
}

function elsewhereText(verdicts: Verdict[]): string {
  const title = `${plural(verdicts.length, 'verdict')} published from another folder, and not compared with any files`
  return `${bold(title)}\n${indent(table(verdicts.map(cellsOf)))}`
}

async function describePublished(project: Project, cwd: string) {
  const runs = publishedRuns(project)
  const staleness = new Map<Run, { reasons: string[]; rerun: string | null }>()
  for (const kind of new Set(runs.map((run) => run.kind))) {
    const view = await loadView(kind)
    const ofKind = runs.filter((run) => run.kind === kind)
    const reasonsOfEach = await view.staleness?.(project, ofKind)
    for (const [index, run] of ofKind.entries()) {
      const revoked = isRevoked(project, run.id) ? ['it was revoked by a rollback elsewhere'] : []
      const reasons = [...revoked, ...(reasonsOfEach?.[index] ?? [])]
      const canRerun = reasons.length > 0 && project.store.objects.has(run.request.hash)
      staleness.set(run, {
        reasons,
        rerun: (canRerun && view.rerun?.(project, run, relative(cwd, project.root))) || null,
      })
    }
  }
  return runs.map((run) => {
    const { reasons = [], rerun = null } = staleness.get(run) ?? {}
    return { ...identify(run), stale: reasons.length > 0, reasons, rerun, editedReports: editedReports(project, run) }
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
