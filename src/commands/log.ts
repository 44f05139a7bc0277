import { shortId } from '../store/link.ts'
import { RUN_KINDS, type RunSummary, readRun } from '../store/manifest.ts'
import type { Project } from '../store/project.ts'
import { resolveRev } from '../store/revs.ts'
import { labelsOf } from '../store/run-labels.ts'
import { parseChoice, parseCount } from './arguments.ts'
import { storeCommand } from './store-command.ts'
import { cyan, dim, formatTime, verdictWord } from './text.ts'
import { table } from './text-table.ts'

export default storeCommand({
  usage: '[rev]',
  about: ['With a REV, it lists that run and the earlier runs of its scope.'],
  options: {
    'max-count': { short: 'n', value: 'n', help: 'List at most this many' },
    kind: { value: 'kind', help: `Only runs of one kind: ${RUN_KINDS.join(', ')}` },
  },
  examples: ['log -n 20', 'log runs/trace/epic-4', 'log --kind trace --json'],
  async run({ flags, positionals: [rev], openProject }) {
    const limit = flags['max-count'] === undefined ? Number.POSITIVE_INFINITY : parseCount('-n', flags['max-count'])
    const wanted = flags.kind === undefined ? undefined : parseChoice('--kind', flags.kind, RUN_KINDS)
    const project = await openProject()
    const summaries =
      rev === undefined ? project.store.state.history() : ancestry(project, (await resolveRev(project, rev)).id)
    const runs: (Omit<RunSummary, 'run' | 'workspace'> & { id: string })[] = []
    for (const { run, kind, key, status, outcome, time, origin } of summaries) {
      if (runs.length >= limit) break
      if (!wanted || kind === wanted) runs.push({ id: run.hash, kind, key, status, time, outcome, origin })
    }
    const text = () => {
      const labels = labelsOf(project)
      const rows = runs.map(({ id, kind, key, status, outcome, time, origin }) => [
        cyan(shortId(id)),
        dim(formatTime(time)),
        kind,
        key,
        verdictWord(status === 'completed' ? (outcome ?? status) : status),
        [...labels(id), ...(origin === 'local' ? [] : [origin])].join(', '),
      ])
      if (rows.length > 0 || limit === 0) return table(rows)
      return wanted
        ? `No runs of the kind ${wanted}.`
        : 'No runs. `tea snapshot` or `tea trace --agent builtin` makes one.'
    }
    return { data: { runs }, text }
  },
})

function* ancestry({ store }: Project, id: string): Generator<RunSummary> {
  for (let summary = store.state.summaryOf(id); summary; ) {
    yield summary
    const [parent] = readRun(store.objects, summary.run.hash).parents
    summary = parent === undefined ? undefined : store.state.summaryOf(parent)
  }
}
