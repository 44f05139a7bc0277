import * as v from 'valibot'
import { declaredOutputs } from '../store/declared-outputs.ts'
import { type Hash, type Link, sha256 } from '../store/link.ts'
import { type Run, readRun } from '../store/manifest.ts'
import { isWithin } from '../store/names.ts'
import { HashSchema } from '../store/node.ts'
import { type ObjectReader, putNode } from '../store/objects.ts'
import type { Project } from '../store/project.ts'
import { storedRef } from '../store/ref-names.ts'
import type { State } from '../store/state.ts'
import type { Transaction } from '../store/transaction.ts'
import { type Entry, findEntry } from '../store/tree.ts'
import { diffTrees, type FileDifference } from '../store/tree-diff.ts'
import { RESULTS_FILE, readTestRunFacts } from '../verify/junit/recorded.ts'
import { findStandingRuns, isConclusive, readTestRun, type StandingRun } from '../verify/junit/standing.ts'
import { unlessPurged } from './unless-purged.ts'

export const TEST_RUN_KEY = 'command'

/** How far back a run is looked for whose tree differs only in outputs. One with the same tree is found at any age. */
const RECENT_TEST_RUNS = 24
/** Pulled runs are in no index here, and are found among this many of the newest runs of any kind. */
const RECENT_RUNS = 200

/**
 * For one tree, oldest first: the newest run of each command for each set of tests. `testSet` is a hash of both. The
 * links are weak, so runs can be forgotten.
 */
const IndexSchema = v.array(v.strictObject({ run: HashSchema, testSet: v.string() }))
const indexRef = (tree: Link) => `:results/${tree.hash}`

export function indexTestRun(transaction: Transaction, state: State, trees: Link[], run: Run): void {
  const { verdict, command } = readTestRun(transaction.objects, run)
  if (verdict.testSet === null && !isConclusive(verdict)) return
  const testSet = sha256(JSON.stringify([verdict.testSet, command, verdict.unexplained !== undefined]))
  for (const tree of trees) {
    const others = readIndex(state, tree).filter((entry) => entry.testSet !== testSet)
    state.refs.set(indexRef(tree), putNode(transaction, [...others, { run: run.id, testSet }]))
  }
}

export interface SameTreeOptions {
  /** What was frozen into the tree even if it is ignored, and so may be missing from a test run's. */
  declared?: string[] | undefined
  /** What was left out of the tree besides the declared outputs. */
  omit?: string[] | undefined
}

/**
 * The runs whose test results, or whose unexplained failure, hold for a tree, oldest first. `objects` must be able to
 * read that tree.
 */
export function findTestRuns(
  project: Project,
  objects: ObjectReader,
  tree: Link,
  options: SameTreeOptions = {},
): StandingRun[] {
  const { state } = project.store
  const outputs = [...declaredOutputs(project), ...(options.omit ?? [])]
  const runs = [...candidates(project, tree)].flatMap((id) => {
    const summary = state.summaryOf(id)
    return summary?.status === 'completed' && summary.origin !== 'imported' ? [readRun(objects, id)] : []
  })
  const ofTree = runs
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time))
    .flatMap((run) => {
      const results = findEntry(objects, run.output, RESULTS_FILE)?.link
      if (results && objects.isPurged(results.hash)) return []
      const read = () => isSameTree(objects, run, tree, outputs, options.declared ?? []) && readTestRun(objects, run)
      return unlessPurged(read) || []
    })
  return findStandingRuns(objects, ofTree)
}

/** A shell empties the file of `> test.log` before the command begins, and it is filled after the freeze. */
export function isRedirection(path: string, entry: Entry | undefined): boolean {
  return entry?.sizeBytes === 0 && /\.(json|txt|log|out)$/i.test(path)
}

function readIndex(state: State, tree: Link): v.InferOutput<typeof IndexSchema> {
  const link = state.refs.get(indexRef(tree))
  return link ? state.objects.readNode(IndexSchema, link) : []
}

function candidates({ store: { state }, scopes }: Project, tree: Link): Set<Hash> {
  const recent: Hash[] = []
  let id = state.refs.get(storedRef(scopes, `runs/run/${TEST_RUN_KEY}`))?.hash
  while (id && state.summaryOf(id) && recent.length < RECENT_TEST_RUNS) {
    recent.unshift(id)
    id = readRun(state.objects, id).parents[0]
  }
  const indexed = readIndex(state, tree).map(({ run }) => run)
  const [oldest] = [...indexed, ...recent].flatMap((run) => state.summaryOf(run)?.time ?? []).sort()
  let seen = 0
  for (const { kind, origin, run, time } of state.history()) {
    if (origin === 'imported') continue
    const isRecent = ++seen <= RECENT_RUNS
    // However long ago it was, a pulled failure must not go unseen while an older pass from here is used.
    if (!isRecent && (oldest === undefined || time < oldest)) break
    if (kind !== 'run' || origin === 'local') continue
    if (isRecent || readRun(state.objects, run.hash).input.hash === tree.hash) recent.unshift(run.hash)
  }
  return new Set([...indexed, ...recent])
}

function isSameTree(objects: ObjectReader, run: Run, tree: Link, outputs: string[], declared: string[]): boolean {
  if (run.input.hash === tree.hash) return true
  const left = new Map(readTestRunFacts(objects, run).changes.map(({ path, hash }) => [path, hash]))
  const isHarmless = ({ path, before, after }: FileDifference) =>
    isRedirection(path, before) ||
    isRedirection(path, after) ||
    outputs.some((output) => isWithin(path, output)) ||
    left.get(path) === (after?.link?.hash ?? null) ||
    declared.some((input) => isWithin(path, input) && !findEntry(objects, run.input, input))
  for (const difference of diffTrees(objects, run.input, tree)) if (!isHarmless(difference)) return false
  return true
}
