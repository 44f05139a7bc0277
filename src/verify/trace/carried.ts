import type { Hash } from '../../store/link.ts'
import { readTreeFile } from '../../store/tree.ts'
import type { Criterion } from '../criteria/model.ts'
import type { Evidence } from '../judge.ts'
import type { Answer } from './answer.ts'
import { type Claim, proposeCriteria } from './claims.ts'
import { adoptedPath, type TraceFacts } from './context.ts'
import { Rejection } from './findings.ts'
import { carryClaim, type JudgingRun, parseJudgements, readJudgingRun } from './judgements.ts'
import type { Survey } from './survey.ts'

/** The criteria to trace, and the judgements of earlier runs that still hold for them. */
export async function gatherCarried(
  { objects, uses, context }: Evidence,
  survey: Survey,
  facts: TraceFacts,
  answer: Answer | undefined,
) {
  const runs = new Map<Hash, JudgingRun | undefined>()
  const runOf = (id: Hash) => {
    if (!runs.has(id)) {
      const isLinked = uses.some(({ hash }) => hash === id)
      runs.set(
        id,
        isLinked ? readJudgingRun(objects, id) : parseJudgements(id, readTreeFile(objects, context, adoptedPath(id))),
      )
    }
    return runs.get(id)
  }
  let { criteria } = survey
  if (facts.proposedBy) criteria = proposeCriteria(runOf(facts.proposedBy)?.proposed ?? [])
  else if (criteria.length === 0) criteria = [...(answer?.claims.keys() ?? [])]
  if (criteria.length === 0 && survey.noCriteria) throw survey.noCriteria

  const origins = new Map(facts.carried.map(({ id, run }) => [id, run]))
  const carried = new Map<Criterion, Claim>()
  for (const criterion of criteria) {
    const origin = origins.get(criterion.id)
    if (origin === undefined || answer?.claims.has(criterion)) continue
    const run = runOf(origin)
    const claim = run && (await carryClaim(survey, criterion, run))
    if (!claim)
      throw new Rejection([
        { code: 'JUDGEMENT_LAPSED', message: `The earlier judgement of ${criterion.id} does not hold.` },
      ])
    carried.set(criterion, claim)
  }
  return { criteria, carried }
}
