import { shortId } from '../store/link.ts'
import { fsck, type Problem, type StoreCheck } from '../store/upkeep/fsck.ts'
import type { Repair } from '../store/upkeep/repair.ts'
import { tuneForFrames } from './engine-tuning.ts'
import { runIds } from './run-ids.ts'
import { storeCommand } from './store-command.ts'
import { dim, formatSize, green, oneLine, plural, red, yellow } from './text.ts'

const MAX_LINES = 40

export default storeCommand({
  about: ['It rehashes every object, and walks every run, ref and operation. It exits 1 if anything is damaged.'],
  options: {
    repair: {
      help: 'Mend what can be mended, also from project files with the right hash; damaged files are set aside',
    },
  },
  examples: ['fsck', 'fsck --repair'],
  async run({ flags, openProject, terminal }) {
    tuneForFrames()
    const project = await openProject({ checks: true })
    const repaired = flags.repair ? await (await import('../store/upkeep/repair.ts')).repair(project) : undefined
    const showProgress = (count: number) => terminal.progress(() => `Checked ${plural(count, 'object')}`)
    const check = repaired?.check ?? (await fsck(project.store, showProgress))
    const isDamaged = check.problems.length > 0
    const suggestedFix = repaired
      ? 'Put the lost files back, from a backup, with `tea import` or `tea pull --repair` or in the project, and repair again. Or give up the damaged runs with `tea forget --damaged`, then run `tea gc`.'
      : 'Run `tea fsck --repair`.'
    return {
      data: { ...check, ...(repaired && { repair: { ...repaired, check: undefined } }) },
      diagnostics: isDamaged
        ? [{ code: 'STORE_DAMAGED', level: 'error', message: summarise(check), suggestedFix }]
        : [],
      text: () =>
        [
          ...(repaired ? describeRepair(repaired) : []),
          ...describe(check),
          ...(isDamaged ? [`${dim('Next:')} ${suggestedFix}`] : []),
        ].join('\n'),
    }
  },
})

function describe(check: StoreCheck): string[] {
  const { problems, damagedRuns, lostEntries, counts } = check
  const lines = problems.slice(0, MAX_LINES).map(describeProblem)
  if (problems.length > MAX_LINES) lines.push(dim(`and ${problems.length - MAX_LINES} more; --json lists them all`))
  if (lostEntries.length > 0) {
    lines.push(
      `${yellow('Lost for good:')} ${plural(lostEntries.length, 'log entry', 'log entries')} (${lostEntries.slice(0, 10).join(', ')}), as a repair recorded.`,
    )
  }
  if (problems.length === 0) {
    const objects = `${plural(counts.objects, 'object')} (${formatSize(counts.sizeBytes)})`
    return [
      ...lines,
      `${green('No problems')} in ${plural(counts.runs, 'run')}, ${objects} and ${plural(counts.operations, 'operation')}.`,
    ]
  }
  return [...lines, summarise(check), ...(damagedRuns.length > 0 ? [`Damaged runs: ${runIds(damagedRuns, 20)}`] : [])]
}

function summarise({ problems, damagedRuns, counts, isStateKnown }: StoreCheck): string {
  const effect = !isStateKnown
    ? 'No run can be read until the log is repaired.'
    : damagedRuns.length === 0
      ? 'Every run can be read.'
      : `${damagedRuns.length} of ${plural(counts.runs, 'run')} cannot be read in full.`
  return `Found ${plural(problems.length, 'problem')}. ${effect}`
}

function describeProblem({ kind, object, state, reason, runs, paths }: Problem): string {
  if (kind !== 'object') return `${red(state)}  ${object}: ${reason}`
  const what = paths.slice(0, 3).join(', ') || (runs.includes(object) ? 'the manifest' : 'a record')
  return `${red(state)}  ${shortId(object)}  ${oneLine(what)} of ${runIds(runs, 3) || 'the store'}`
}

function describeRepair({ mendedEntries, rebuiltPacks, healed, droppedRefs, setAside }: Repair): string[] {
  return [
    mendedEntries.length > 0 && `Mended ${plural(mendedEntries.length, 'log entry', 'log entries')}.`,
    rebuiltPacks.length > 0 && `Rebuilt ${plural(rebuiltPacks.length, 'pack')}.`,
    healed.length > 0 && `Healed ${plural(healed.length, 'object')} from files with the right hash.`,
    ...droppedRefs.map((name) => `${yellow('Gave up')} the unreadable records of ${oneLine(name)}`),
    ...setAside.map((path) => `Set aside ${oneLine(path)}`),
  ].filter((line) => line !== false)
}
