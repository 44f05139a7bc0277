import { TeaError } from '../errors.ts'
import { type Hash, shortId } from '../store/link.ts'
import { RUN_KINDS, type RunSummary } from '../store/manifest.ts'
import { seriesOf } from '../store/ref-names.ts'
import { resolveRev } from '../store/revs.ts'
import { applyForget, type ForgetPlan, planForget } from '../store/upkeep/forget.ts'
import { parseChoice, parseCount } from './arguments.ts'
import { storeCommand } from './store-command.ts'
import { cyan, dim, formatTime, indent, plural } from './text.ts'
import { table } from './text-table.ts'

const HOUR_MS = 60 * 60 * 1000
const UNIT_HOURS: Record<string, number> = { h: 1, d: 24, w: 7 * 24, mo: 30 * 24, y: 365 * 24 }
const DAMAGED_BUT_KEPT =
  'A damaged run that stays stops `tea gc`. Delete its tag or, if it is published, pass --unpublish.'

export default storeCommand({
  usage: '[rev...]',
  about: [
    'A run goes only if every rule that is given lets it go.',
    'Whatever is tagged or published stays, and so does every run that a kept run relies on.',
    'It shows its plan and asks first. `tea gc` then frees the space.',
  ],
  options: {
    'keep-last': { value: 'n', help: 'Keep the newest n runs of each kind and key' },
    'older-than': { value: 'age', help: 'Forget only runs older than this: 12h, 30d, 8w, 6mo or 1y' },
    kind: { value: 'kind', help: `Forget only runs of one kind: ${RUN_KINDS.join(', ')}` },
    damaged: { help: 'Forget only runs that cannot be read in full' },
    unpublish: { help: 'With named runs or --damaged, forget published ones too; their report files stay' },
    'dry-run': { help: 'Show the plan, and change nothing' },
    yes: { short: 'y', help: 'Do not ask' },
  },
  examples: ['forget --keep-last 20 --dry-run', 'forget --older-than 90d --keep-last 5 --yes', 'forget 3f2a9c1b7d4e'],
  async run({ flags, positionals, openProject, terminal }) {
    const keepLast = flags['keep-last'] === undefined ? undefined : parseCount('--keep-last', flags['keep-last'])
    const ageMs = flags['older-than'] === undefined ? undefined : parseAgeMs(flags['older-than'])
    const kind = flags.kind === undefined ? undefined : parseChoice('--kind', flags.kind, RUN_KINDS)
    if (keepLast === undefined && ageMs === undefined && positionals.length === 0 && !flags.damaged) {
      throw new TeaError('USAGE', 'No rule says which runs to forget.', {
        hint: 'Pass --keep-last N or --older-than AGE, or name the runs.',
      })
    }
    if (flags.unpublish && positionals.length === 0 && !flags.damaged) {
      throw new TeaError('USAGE', '--unpublish does not work on a rule alone.', {
        hint: 'Name the runs, or pass --damaged.',
      })
    }
    const project = await openProject()
    const { store } = project
    let runs: Hash[] | undefined
    for (const rev of positionals) runs = [...(runs ?? []), (await resolveRev(project, rev)).id]
    if (flags.damaged) {
      const { damagedRuns } = await (await import('../store/upkeep/fsck.ts')).fsck(store)
      runs = damagedRuns.filter((id) => runs?.includes(id) ?? true)
    }
    const keepSince = ageMs === undefined ? undefined : new Date(store.host.now().getTime() - ageMs)
    const plan = planForget(store, { runs, keepLast, keepSince, kind, unpublish: flags.unpublish })
    const dryRun = flags['dry-run']
    const wayOn = flags.damaged && plan.spared.length > 0 ? [DAMAGED_BUT_KEPT] : []
    if (dryRun || plan.forgotten.length === 0) {
      const ending = plan.forgotten.length === 0 ? 'Nothing to forget.' : `Would forget ${counts(plan)}.`
      return { data: dataOf(plan, dryRun), text: () => [...describe(plan), ending, ...wayOn].join('\n') }
    }
    terminal[flags.json ? 'warn' : 'print'](describe(plan).join('\n'))
    if (!flags.yes) await terminal.confirm(`Forget ${counts(plan)}?`)
    const done = await applyForget(store, plan)
    return {
      data: dataOf(done, dryRun),
      text: () => [`Forgot ${counts(done)}. Run \`tea gc\` to free the space.`, ...wayOn].join('\n'),
    }
  },
})

function parseAgeMs(text: string): number {
  const [, count, unit = ''] = /^(\d{1,5}) ?(h|d|w|mo|y)(?:(?:our|ay|eek|nth|ear)s?)?$/i.exec(text.trim()) ?? []
  const hours = UNIT_HOURS[unit.toLowerCase()]
  if (hours) return Number(count) * hours * HOUR_MS
  throw new TeaError('USAGE', `--older-than cannot be ${JSON.stringify(text)}.`, {
    hint: 'Give a whole number and a unit: 12h, 30d, 8w, 6mo (of 30 days) or 1y.',
  })
}

function counts({ forgotten, keptCount }: ForgetPlan): string {
  return `${plural(forgotten.length, 'run')}, leaving ${keptCount}`
}

function describe({ forgotten, spared, undoStepCount, unpublished }: ForgetPlan): string[] {
  const row = (summary: RunSummary) => [
    cyan(shortId(summary.run.hash)),
    dim(formatTime(summary.time)),
    seriesOf(summary),
    summary.outcome ?? summary.status,
  ]
  const section = (title: string, rows: string[][]) => (rows.length > 0 ? [title, indent(table(rows))] : [])
  return [
    ...section('To forget:', forgotten.map(row)),
    ...section(
      'Kept despite the rule:',
      spared.map(({ summary, reason }) => [...row(summary), reason]),
    ),
    ...unpublished.map((id) => `${shortId(id)} is then no longer published; its report files stay in the project.`),
    ...(undoStepCount > 0 ? [`${plural(undoStepCount, 'step')} can then no longer be undone.`] : []),
  ]
}

function dataOf({ forgotten, spared, keptCount, undoStepCount, unpublished }: ForgetPlan, dryRun: boolean) {
  const line = ({ run, kind, key, status, time }: RunSummary) => ({ id: run.hash, kind, key, status, time })
  return {
    dryRun,
    forgotten: forgotten.map(line),
    spared: spared.map(({ summary, reason }) => ({ ...line(summary), reason })),
    keptCount,
    undoStepCount,
    unpublished,
  }
}
