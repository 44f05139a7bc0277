import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import { type Hash, type Link, sha256 } from '../../store/link.ts'
import { type RunSummary, readRun } from '../../store/manifest.ts'
import type { ObjectReader } from '../../store/objects.ts'
import { JUDGEMENTS_FILE } from '../../store/trace-documents.ts'
import { findEntry, readTreeFile } from '../../store/tree.ts'
import type { Criterion } from '../criteria/model.ts'
import type { Test } from '../tests/model.ts'
import { checkClaim } from './citations.ts'
import { type Claim, checkPriority, countedRecords } from './claims.ts'
import { CitationSchema } from './mapping.ts'
import { levelsOf, type TraceRequest } from './request.ts'
import type { Survey } from './survey.ts'
import { CoverageSchema, isLevelCounted, PrioritySchema } from './vocabulary.ts'

const KeptJudgementSchema = v.object({
  key: v.string(),
  coverage: CoverageSchema,
  rationale: v.nullable(v.string()),
  priority: v.nullable(PrioritySchema),
  tests: v.array(CitationSchema),
  /** The hash of each file it rests on: cited tests, their helpers and, for a gap, the labelled tests it did not accept. */
  files: v.array(v.tuple([v.string(), v.string()])),
  /** A gap may be closed by any test, so it holds only while no test changes. */
  isGap: v.boolean(),
  weighedLive: v.array(v.string()),
  /** Where it was made, if it was adopted from an earlier run. */
  origin: v.nullable(v.object({ run: v.string(), agent: v.string(), model: v.nullable(v.string()) })),
})
type KeptJudgement = v.InferOutput<typeof KeptJudgementSchema>

const JudgementsSchema = v.object({
  agent: v.string(),
  model: v.nullable(v.string()),
  skill: v.nullable(v.string()),
  levels: v.array(v.string()),
  testsHash: v.string(),
  /** Where the judged criteria are written. The empty path stands for proposed ones. */
  documents: v.array(v.string()),
  /** The criteria that the agent proposed, where none was written down. */
  proposed: v.array(v.object({ id: v.string(), text: v.string() })),
  judgements: v.array(KeptJudgementSchema),
})
export type Judgements = v.InferOutput<typeof JudgementsSchema>

/** The judgements that one earlier run keeps. */
export interface JudgingRun extends Omit<Judgements, 'judgements'> {
  id: Hash
  byKey: Map<string, KeptJudgement>
}

/** With the scope and the tree that they were made for. */
export type PlacedJudgingRun = JudgingRun & { key: string; input: Link }

export function readJudgingRun(objects: ObjectReader, id: Hash): PlacedJudgingRun | undefined {
  const { output, input, key } = readRun(objects, id)
  const run = parseJudgements(id, readTreeFile(objects, output, JUDGEMENTS_FILE))
  return run && { ...run, key, input }
}

export function parseJudgements(id: Hash, bytes: Uint8Array | undefined): JudgingRun | undefined {
  if (!bytes) return undefined
  const { judgements, ...made } = parseJson(JudgementsSchema, bytes, JUDGEMENTS_FILE)
  return { ...made, id, byKey: new Map(judgements.map((each) => [each.key, each])) }
}

/**
 * What a judgement is kept under. Its id is left out, so that renumbering costs nothing and scopes share judgements.
 * Its place is not: "the tests pass" is another criterion in every story.
 */
export function judgementKey({ path, story, hash }: Pick<Criterion, 'path' | 'story' | 'hash'>): string {
  return sha256(JSON.stringify([path, story, hash])).slice(0, 32)
}

export async function keepJudgements(survey: Survey, claims: Map<Criterion, Claim>): Promise<Judgements> {
  const { request, inventory } = survey
  const judgements: KeptJudgement[] = []
  for (const [criterion, { coverage, rationale, priority, tests, weighedLive, judgedBy }] of claims) {
    const isGap = coverage !== 'FULL' || tests.length === 0 || !tests.every((test) => isUsable(survey, test))
    const files = new Map<string, string>()
    for (const { file } of [...tests, ...(isGap ? labelledTests(survey, criterion) : [])]) {
      if (files.has(file)) continue
      files.set(file, inventory.hashOf(file) ?? '')
      for (const { path, hash } of await inventory.helpersOf(file)) files.set(path, hash)
    }
    judgements.push({
      ...{ key: judgementKey(criterion), coverage, rationale, priority },
      tests: tests.map(({ file, title, line, level }) => ({ file, title, line, level })),
      ...{ files: [...files], isGap, weighedLive },
      origin: judgedBy?.run ? { ...judgedBy, run: judgedBy.run } : null,
    })
  }
  return {
    ...{ agent: request.agent.name, model: request.agent.model, skill: request.skill, levels: levelsOf(request) },
    testsHash: survey.testsHash(),
    documents: [...new Set(Array.from(claims.keys(), ({ path }) => path))],
    proposed: survey.criteria.length > 0 ? [] : [...claims.keys()].map(({ id, text }) => ({ id, text })),
    judgements,
  }
}

export function isSameTerms({ request }: Survey, run: JudgingRun): boolean {
  return (request.skill === null || run.skill === request.skill) && isSameLevels(request, run)
}

export function isSameLevels(request: TraceRequest, run: JudgingRun): boolean {
  return run.levels.toSorted().join() === levelsOf(request).toSorted().join()
}

export function mayLendJudgements({ kind, status, origin }: RunSummary): boolean {
  return kind === 'trace' && status === 'completed' && origin !== 'imported'
}

/** The run whose judgement of a criterion stands, among `runs`, which are newest first and on the same terms. */
export async function findStanding(
  objects: ObjectReader,
  survey: Survey,
  criterion: Criterion,
  runs: PlacedJudgingRun[],
): Promise<JudgingRun | undefined> {
  const key = judgementKey(criterion)
  const newer: PlacedJudgingRun[] = []
  for (const run of runs) {
    const kept = run.byKey.get(key)
    if (!kept) continue
    if (kept.files.every(([path, hash]) => survey.inventory.hashOf(path) === hash)) {
      // A later agent that saw these same files and answered otherwise has overruled it, even if that answer has lapsed.
      const saw = ({ input }: PlacedJudgingRun) =>
        kept.files.every(([path, hash]) => findEntry(objects, input, path)?.link?.hash === hash)
      const isOverruled = newer.some((later) => saw(later) && (kept.isGap || later.byKey.get(key)?.isGap))
      return !isOverruled && (await carryClaim(survey, criterion, run)) ? run : undefined
    }
    newer.push(run)
  }
  return undefined
}

/** Checks an earlier judgement against the frozen tree again. Undefined if it no longer holds. */
export async function carryClaim(survey: Survey, criterion: Criterion, run: JudgingRun): Promise<Claim | undefined> {
  const { inventory, request } = survey
  const kept = run.byKey.get(judgementKey(criterion))
  if (!kept || !isSameTerms(survey, run)) return undefined
  const files = new Map(kept.files)
  const isUnchanged = (path: string) => files.has(path) && files.get(path) === inventory.hashOf(path)
  if (![...files.keys()].every(isUnchanged)) return undefined
  for (const { file } of kept.tests) {
    // An import that resolved to nothing, or to another file, may now reach a helper that the agent never saw.
    if (!(await inventory.helpersOf(file)).every(({ path }) => isUnchanged(path))) return undefined
  }
  if (kept.isGap && run.testsHash !== survey.testsHash()) {
    // With no agent to ask, a label that one refused must not count again just because some other test changed.
    const hasNewLabel = labelledTests(survey, criterion).some((test) => !files.has(test.file) && isUsable(survey, test))
    if (request.agent.name !== 'builtin' || hasNewLabel) return undefined
  }
  const { id } = criterion
  const hasLive = kept.tests.length === 0 && countedRecords(survey.live).has(id)
  const { tests, findings } = await checkClaim(inventory, { ...kept, id }, hasLive)
  if (findings.length > 0) return undefined
  const { coverage, rationale, weighedLive } = kept
  const { priority } = checkPriority(id, kept.priority, survey.rankOf(criterion))
  return {
    coverage,
    rationale,
    tests,
    priority,
    weighedLive,
    judgedBy: kept.origin ?? { run: run.id, agent: run.agent, model: run.model },
  }
}

function labelledTests(survey: Survey, criterion: Criterion): Test[] {
  return survey.links.get(criterion)?.links.map(({ test }) => test) ?? []
}

function isUsable({ request }: Survey, { state, level }: Pick<Test, 'state' | 'level'>): boolean {
  return state === 'active' && isLevelCounted(level, levelsOf(request))
}
