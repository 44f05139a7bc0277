import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import type { Hash } from '../../store/link.ts'
import { type Run, readRun } from '../../store/manifest.ts'
import type { ObjectReader } from '../../store/objects.ts'
import { readTreeFile } from '../../store/tree.ts'
import { type TestResult, TestResultSchema } from './result.ts'

export const RESULTS_FILE = 'results.json'

/** `request.json` of a `tea run`. */
export const TestRunRequestSchema = v.object({
  argv: v.array(v.string()),
  /** Where the command ran, from the project root. */
  folder: v.string(),
  junit: v.array(v.string()),
  timeoutMs: v.nullable(v.number()),
})
export type TestRunRequest = v.InferOutput<typeof TestRunRequestSchema>

/** `context/facts.json`: what was seen when the command had ended. */
const TestRunFactsSchema = v.object({
  exitCode: v.nullable(v.number()),
  signal: v.nullable(v.string()),
  timedOut: v.boolean(),
  /** Reports may hold absolute paths. This tells the project's root in them, without saying where that was. */
  rootHash: v.string(),
  /** The reports that the command wrote. They are `junit-1.xml` and so on in the attempt. */
  reports: v.array(v.string()),
  /** Why a report that was asked for is not among those. */
  problems: v.array(v.string()),
  /** The project files that differed afterwards, each with its new hash. */
  changes: v.array(v.object({ path: v.string(), isNew: v.boolean(), hash: v.nullable(v.string()) })),
})
export type TestRunFacts = v.InferOutput<typeof TestRunFactsSchema>

/** `verdict.json`. */
export const TestRunVerdictSchema = v.object({
  verdict: v.picklist(['pass', 'fail', 'empty', 'skipped-only', 'unknown']),
  /** Why the verdict is not `pass`. */
  reason: v.nullable(v.string()),
  exitCode: v.nullable(v.number()),
  passed: v.number(),
  failed: v.number(),
  skipped: v.number(),
  cancelled: v.number(),
  /** Why there are no results for each test although a report was asked for. */
  problems: v.array(v.string()),
  /** Frozen files that the command changed or removed. If there are any, its passes say nothing of the frozen tree. */
  changedInputs: v.array(v.string()),
  /** A hash of which tests have a usable result. A later run with the same one replaces this run whole. */
  testSet: v.nullable(v.string()),
  /** Present if it went wrong in a way that its results do not account for, so that any test may be at fault. */
  unexplained: v.optional(
    v.object({
      reason: v.string(),
      /** False if nothing shows that it was a run of tests at all, as with a linter or a mistyped script. */
      showsTests: v.boolean(),
    }),
  ),
})
export type TestRunVerdict = v.InferOutput<typeof TestRunVerdictSchema>

export function readTestRunRequest(objects: ObjectReader, run: Pick<Run, 'request'>): TestRunRequest {
  return parseJson(TestRunRequestSchema, objects.read(run.request), 'request.json')
}

export function readTestRunVerdict(objects: ObjectReader, run: Pick<Run, 'verdict'>): TestRunVerdict {
  return parseJson(TestRunVerdictSchema, run.verdict ? objects.read(run.verdict) : Buffer.alloc(0), 'verdict.json')
}

export function readTestRunFacts(objects: ObjectReader, run: Pick<Run, 'context'>): TestRunFacts {
  return parseJson(
    TestRunFactsSchema,
    readTreeFile(objects, run.context, 'facts.json') ?? Buffer.alloc(0),
    'facts.json',
  )
}

/** Every result in a run's reports. */
export function readResults(objects: ObjectReader, run: Pick<Run, 'output'>): TestResult[] {
  return parseResults(readTreeFile(objects, run.output, RESULTS_FILE), RESULTS_FILE)
}

export function parseResults(bytes: Uint8Array | undefined, file: string): TestResult[] {
  return bytes ? parseJson(v.array(TestResultSchema), bytes, file) : []
}

/** The results of a `tea run` that a verdict may rest on. */
export function readRecordedResults(objects: ObjectReader, id: Hash): TestResult[] {
  const run = readRun(objects, id)
  return usableResults(readResults(objects, run), readTestRunVerdict(objects, run).changedInputs)
}

export function usableResults(results: TestResult[], changedInputs: string[]): TestResult[] {
  return changedInputs.length === 0 ? results : results.filter(({ status }) => status === 'failed')
}
