import { indexBy } from '../../../../maps.ts'
import { CheckSearch, type Outcome, whyHollow } from '../../check-search.ts'
import { type Block, isWorseState, type Refinement } from '../../model.ts'
import { ACTIVE, best, excluded, type Standing, worst } from '../../standing.ts'
import type { Codebase, Owner, Run, Source, Target } from './codebase.ts'
import { type Facts, QUESTION_MARK, type Routine, splitCall, UNWRAP } from './facts.ts'

/** Judges each test of a file by its body, the helpers and hooks that it reaches, and the runner's configuration. */
export async function refineTests<F extends Facts>(source: Source<F>, code: Codebase<F>): Promise<Refinement[]> {
  const refinements: Refinement[] = []
  const subtests = new Map<number | undefined, Standing>()
  // Backwards, so that subtests are judged before their parent.
  for (const routine of source.facts.routines.toReversed()) {
    if (routine.block === undefined) continue
    const block = source.blocks[routine.block] as Block
    const standing = await judgeTest({ source, routine, sure: true }, subtests.get(routine.block), code)
    if (isWorseState(standing.state, block.state)) refinements.push({ block: routine.block, ...standing })
    const own = worst({ state: block.state, reason: block.reason }, standing)
    subtests.set(block.parent, best([own, subtests.get(block.parent) ?? own]) as Standing)
  }
  return refinements.reverse()
}

/** A test is as good as the best of the classes that run it. */
async function judgeTest<F extends Facts>(
  test: Target<F>,
  bestSubtest: Standing | undefined,
  code: Codebase<F>,
): Promise<Standing> {
  const home = code.owner(test.source, test.routine.group)
  const isCollected = async (owner: Owner<F>) =>
    !owner.group.abstract && ((await code.rules.collects?.(owner, code)) ?? true)
  const own = await judgeRun(test, home, bestSubtest, code)
  if (!home) return own
  const standings = (await isCollected(home)) ? [own] : []
  if (standings[0]?.state === 'active') return own
  for (const heir of await code.heirs(home)) {
    const inherited = code.method(test.routine.name, await code.lineage(heir))
    const overridden =
      !bestSubtest && inherited.length > 0 && inherited.every(({ routine }) => routine.group !== home.index)
    if (overridden || !(await isCollected(heir))) continue
    standings.push(await judgeRun(test, heir, bestSubtest, code))
    if (standings.at(-1)?.state === 'active') break
  }
  return (
    best(standings) ??
    worst(excluded(`the runner collects neither ${home.group.name} nor a class that inherits this test`), own)
  )
}

async function judgeRun<F extends Facts>(
  test: Target<F>,
  owner: Owner<F> | undefined,
  bestSubtest: Standing | undefined,
  code: Codebase<F>,
): Promise<Standing> {
  const source = owner?.source ?? test.source
  const around = await code.once(owner ?? source, 'surroundings', () => surroundingsOf(source, owner, code))
  const tags = [...(test.source.blocks[test.routine.block as number]?.tags ?? []), ...around.tags]
  const run: Run<F> = { source, owner, test: test.routine, tags }
  const hooks = code.rules.setup ? [...around.hooks, ...(await code.rules.setup(run, code))] : around.hooks
  const { body } = test.routine
  const outcome = body.asserts
    ? 'asserts'
    : await searchFor(owner, code).outcomeOf(test, body.tautology ? [QUESTION_MARK, UNWRAP] : [])
  return worst(
    around.standing,
    await findStop(test, hooks, owner, code),
    await code.rules.configured(run, code),
    outcome === 'asserts' ? ACTIVE : (bestSubtest ?? withoutAssertion(test.routine, outcome)),
  )
}

/** What all the tests of one class, or those outside any class of a file, have in common. */
async function surroundingsOf<F extends Facts>(file: Source<F>, owner: Owner<F> | undefined, code: Codebase<F>) {
  const classes = await code.classesAround(owner)
  const marked = code.rules.inheritsMarks ? classes : code.nesting(owner)
  const needs = marked.map(({ source, index, group }) => ({
    source,
    routine: { name: '', group: index, body: {}, needs: group.needs },
    sure: true,
  }))
  return {
    tags: classes.flatMap(({ group }) => group.tags ?? []),
    standing: worst(...marked.map(({ group }) => group.standing)),
    hooks: [...needs, ...hooksOf(file, classes, code)],
  }
}

/** The set-up routines of a file and of these classes. One that is overridden runs only if the other calls it. */
function hooksOf<F extends Facts>(file: Source<F>, classes: Owner<F>[], code: Codebase<F>): Target<F>[] {
  const hooks = new Map<unknown, Target<F>>()
  for (const { source, index } of [...classes, { source: file, index: undefined }]) {
    const byGroup = code.once(source, 'hooks', () =>
      indexBy(source.facts.routines, ({ role, group }) => (role === 'setup' ? [group] : [])),
    )
    for (const routine of byGroup.get(index) ?? []) {
      const key = routine.name || routine
      if (!hooks.has(key)) hooks.set(key, { source, routine, sure: true })
    }
  }
  return [...hooks.values()]
}

/** The search for assertions on behalf of the class `self`, whose methods may override those that a helper calls. */
function searchFor<F extends Facts>(self: Owner<F> | undefined, code: Codebase<F>): CheckSearch<Target<F>> {
  const resolve = async (call: string, caller: Target<F>) => {
    const found = await code.resolve(call, caller, self)
    return { found, isSure: found.some(({ sure }) => sure) }
  }
  return code.once(
    self,
    'checks',
    () => new CheckSearch<Target<F>>({ checksOf: ({ routine }) => routine.body, resolve }),
  )
}

interface Step<F extends Facts> {
  target: Target<F>
  /** It is reached on every run. */
  always: boolean
  /** The first helper on the way to it. */
  through: string | undefined
}

/** Follows the calls of a test and its hooks, to find whether anything stops it. */
async function findStop<F extends Facts>(
  test: Target<F>,
  hooks: Target<F>[],
  self: Owner<F> | undefined,
  code: Codebase<F>,
): Promise<Standing> {
  const steps: Step<F>[] = [
    { target: test, always: true, through: undefined },
    ...hooks.map((target) => ({ target, always: target.sure, through: target.routine.name || undefined })),
  ]
  const harmless = code.once(self, 'harmless', () => new Set<Routine>())
  const seen = new Map<Routine, boolean>()
  let stop = ACTIVE
  for (const { target, always, through } of steps) {
    const { routine } = target
    const { body, needs } = routine
    const wasAlways = seen.get(routine)
    if (wasAlways || wasAlways === always || harmless.has(routine)) continue
    seen.set(routine, always)

    if (body.stop && body.stop.state !== 'active') {
      const reason = through ? `${body.stop.reason}, through ${through}` : body.stop.reason
      stop = worst(stop, { state: always ? body.stop.state : 'conditional', reason })
    }
    for (const calls of [body.calls, body.guarded, needs]) {
      for (const call of calls ?? []) {
        const found = await code.resolve(call, target, self)
        for (const next of found) {
          steps.push({
            target: next,
            always: always && calls !== body.guarded && next.sure && found.length === 1,
            through: through ?? splitCall(call).name,
          })
        }
      }
    }
  }
  if (stop === ACTIVE) for (const routine of seen.keys()) harmless.add(routine)
  return stop
}

function withoutAssertion({ body }: Routine, outcome: Outcome): Standing {
  if (body.empty) return { state: 'empty', reason: 'has an empty body' }
  if (body.fails) return { state: 'todo', reason: 'does nothing but fail' }
  return { state: 'hollow', reason: whyHollow(outcome, body.tautology) }
}
