import { indexBy } from '../../maps.ts'
import type { OpenRun } from '../../run/lifecycle.ts'
import { openMemo } from '../../run/memo.ts'
import type { Hash } from '../../store/link.ts'
import { readRun } from '../../store/manifest.ts'
import { isRevoked } from '../../store/publication.ts'
import { JUDGEMENTS_FILE } from '../../store/trace-documents.ts'
import { findEntry } from '../../store/tree.ts'
import type { Criterion } from '../../verify/criteria/model.ts'
import { proposeCriteria } from '../../verify/trace/claims.ts'
import { adoptedPath, type TraceFacts } from '../../verify/trace/context.ts'
import {
  findStanding,
  isSameTerms,
  judgementKey,
  mayLendJudgements,
  type PlacedJudgingRun,
  readJudgingRun,
} from '../../verify/trace/judgements.ts'
import type { Survey } from '../../verify/trace/survey.ts'
import { unlessPurged } from '../unless-purged.ts'

/** How many runs deep one trace may keep others alive. */
export const MAX_CHAIN_LENGTH = 6

export interface Plan extends Pick<TraceFacts, 'carried' | 'proposedBy'> {
  /** The criteria that have neither an entry in the mapping file nor a judgement that still holds. */
  open: Criterion[]
}

/** Finds the earlier judgements that still hold, and so what is left to ask an agent. */
export async function planJudging(run: OpenRun, survey: Survey): Promise<Plan> {
  const { mapped, request } = survey
  const criteria = survey.criteria.filter((each) => !mapped.claims.has(each) && !mapped.setApart.has(each))
  const nothingCarried = { open: criteria, carried: [], proposedBy: null }
  if (request.fresh) return nothingCarried
  if (survey.criteria.length > 0) return carry(run, survey, criteria, await findJudgingRuns(run, survey))

  // Any file may be what the criteria were inferred from, so they hold only for the very same tree.
  const [newest] = (await findJudgingRuns(run, survey)).filter(({ key }) => key === request.scope.key)
  if (newest?.input.hash !== run.start.input.hash) return nothingCarried
  const plan = await carry(run, survey, proposeCriteria(newest.proposed), [newest])
  return plan.open.length === 0 ? { ...plan, proposedBy: newest.id } : nothingCarried
}

/**
 * Keeps the carried judgements within reach of a replay, by linking the runs that hold them: never a run that merely
 * carried one. Since those runs link others in turn, a run in which an agent judges cuts a long chain by adopting the
 * judgements instead. Returns whether it did.
 */
export function linkCarried(run: OpenRun, { carried, agent }: Pick<TraceFacts, 'carried' | 'agent'>): boolean {
  const { objects } = run.transaction
  const origins = [...new Set(carried.map((each) => each.run))]
  const lengths = new Map<Hash, number>()
  const lengthOf = (id: Hash): number => {
    const length = lengths.get(id) ?? 1 + Math.max(0, ...readRun(objects, id).uses.map(({ hash }) => lengthOf(hash)))
    lengths.set(id, length)
    return length
  }
  const adopts = agent !== null && origins.some((id) => lengthOf(id) >= MAX_CHAIN_LENGTH)
  for (const id of origins) {
    const judgements = adopts && findEntry(objects, readRun(objects, id).output, JUDGEMENTS_FILE)
    if (judgements) run.addContext(adoptedPath(id), judgements)
    else run.use(id)
  }
  return adopts
}

async function carry(run: OpenRun, survey: Survey, criteria: Criterion[], runs: PlacedJudgingRun[]): Promise<Plan> {
  const plan: Plan = { open: [], carried: [], proposedBy: null }
  const byKey = indexBy(runs, (each) => each.byKey.keys())
  for (const criterion of criteria) {
    const candidates = byKey.size > 0 && byKey.get(judgementKey(criterion))
    const origin = candidates && (await findStanding(run.transaction.objects, survey, criterion, candidates))
    if (origin) plan.carried.push({ id: criterion.id, run: origin.id })
    else plan.open.push(criterion)
  }
  return plan
}

/** The runs in which an agent judged criteria of this scope's documents, newest first. */
async function findJudgingRuns({ project }: OpenRun, survey: Survey): Promise<PlacedJudgingRun[]> {
  const { state } = project.store
  const documents = new Set(survey.criteria.length > 0 ? survey.criteria.map(({ path }) => path) : [''])
  const read = (id: Hash) => unlessPurged(() => readJudgingRun(state.objects, id))
  const { memo, save } = openMemo(project.store, 'trace-judged')
  const runs: PlacedJudgingRun[] = []
  for (const summary of state.history()) {
    if (!mayLendJudgements(summary)) continue
    const { run } = summary
    const judged = await memo(run.hash, () => read(run.hash)?.documents ?? [])
    const found = judged.some((path) => documents.has(path)) && !isRevoked(project, run.hash) && read(run.hash)
    if (!found || !isSameTerms(survey, found)) continue
    for (const [key, { origin }] of found.byKey) if (origin && isRevoked(project, origin.run)) found.byKey.delete(key)
    runs.push(found)
  }
  save()
  return runs
}
