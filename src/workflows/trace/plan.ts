import type { OpenRun } from '../../run/lifecycle.ts'
import { openMemo } from '../../run/memo.ts'
import type { Hash } from '../../store/link.ts'
import { ObjectError } from '../../store/objects.ts'
import { isRevoked } from '../../store/publication.ts'
import type { Criterion } from '../../verify/criteria/model.ts'
import { proposeCriteria } from '../../verify/trace/answer.ts'
import type { TraceFacts } from '../../verify/trace/context.ts'
import {
  findStanding,
  isSameTerms,
  type JudgingRun,
  judgementKey,
  readJudgingRun,
} from '../../verify/trace/judgements.ts'
import type { Survey } from '../../verify/trace/survey.ts'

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

async function carry(run: OpenRun, survey: Survey, criteria: Criterion[], runs: JudgingRun[]): Promise<Plan> {
  const plan: Plan = { open: [], carried: [], proposedBy: null }
  const byKey = new Map<string, JudgingRun[]>()
  for (const each of runs) {
    for (const key of each.byKey.keys()) byKey.get(key)?.push(each) ?? byKey.set(key, [each])
  }
  for (const criterion of criteria) {
    const candidates = byKey.size > 0 && byKey.get(judgementKey(criterion))
    const origin = candidates && (await findStanding(run.transaction.objects, survey, criterion, candidates))
    if (origin) plan.carried.push({ id: criterion.id, run: origin.id })
    else plan.open.push(criterion)
  }
  return plan
}

/** The runs in which an agent judged criteria of this scope's documents, newest first. */
async function findJudgingRuns({ project }: OpenRun, survey: Survey): Promise<JudgingRun[]> {
  const { state } = project.store
  const documents = new Set(survey.criteria.length > 0 ? survey.criteria.map(({ path }) => path) : [''])
  const read = (id: Hash) => readJudgingRun(state.objects, id)
  const { memo, save } = openMemo(project.store, 'trace-judged')
  const runs: JudgingRun[] = []
  for (const { run, kind, status, origin } of state.history()) {
    if (kind !== 'trace' || status !== 'completed' || origin === 'imported') continue
    try {
      const judged = await memo(run.hash, () => read(run.hash)?.documents ?? [])
      const found = judged.some((path) => documents.has(path)) && !isRevoked(project, run.hash) && read(run.hash)
      if (found && isSameTerms(survey, found)) runs.push(found)
    } catch (error) {
      // What was purged on purpose is asked again. Damage is not passed over, since it could hide a newer refusal.
      if (!(error instanceof ObjectError && error.state === 'purged')) throw error
    }
  }
  save()
  return runs
}
