import { shortId } from '../store/link.ts'
import { fsck, type Problem, type StoreCheck } from '../store/upkeep/fsck.ts'
import { storeCommand } from './store-command.ts'
import { cyan, dim, formatSize, green, oneLine, plural, red } from './text.ts'

const MAX_LINES = 40
const MAX_IDS = 10

export default storeCommand({
  about: ['It rehashes every object, and walks every run, ref and operation. It exits 1 if anything is damaged.'],
  options: {},
  examples: ['fsck'],
  async run({ openProject, terminal }) {
    const { store } = await openProject()
    const check = await fsck(store, (count) => terminal.progress(() => `Checked ${plural(count, 'object')}`))
    const message = `${plural(check.problems.length, 'problem')}; ${check.damagedRuns.length} of ${plural(check.counts.runs, 'run')} cannot be read in full.`
    return {
      data: check,
      diagnostics: check.problems.length > 0 ? [{ code: 'STORE_DAMAGED', level: 'error', message }] : [],
      text: () => describe(check).join('\n'),
    }
  },
})

function describe({ problems, damagedRuns, counts }: StoreCheck): string[] {
  const { runs, objects, operations, sizeBytes } = counts
  const checked = `${plural(runs, 'run')}, ${plural(objects, 'object')} (${formatSize(sizeBytes)}) and ${plural(operations, 'operation')}`
  if (problems.length === 0) return [`${green('No problems')} in ${checked}.`]
  const lines = problems.slice(0, MAX_LINES).map(describeProblem)
  if (problems.length > MAX_LINES) lines.push(dim(`and ${problems.length - MAX_LINES} more; --json lists them all`))
  return [
    ...lines,
    '',
    `${red(plural(problems.length, 'problem'))} in ${checked}.`,
    `Damaged runs: ${ids(damagedRuns)}`,
  ]
}

function describeProblem({ kind, object, state, reason, runs, paths }: Problem): string {
  if (kind !== 'object') return `${red(state)}  ${object}: ${reason}`
  return `${red(state)}  ${shortId(object)}  ${oneLine(paths.slice(0, 3).join(', '))} in ${ids(runs)}`
}

function ids(runs: string[]): string {
  const shown = runs.slice(0, MAX_IDS).map((id) => cyan(shortId(id)))
  return [...shown, ...(runs.length > MAX_IDS ? ['and more'] : [])].join(' ') || 'none'
}
