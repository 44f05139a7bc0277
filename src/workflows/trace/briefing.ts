import { join } from 'node:path'
import type { Configuration } from '../../run/config/configuration.ts'
import type { Workflow } from '../../run/config/customisation.ts'
import type { Skill } from '../../run/skill.ts'
import type { Criterion } from '../../verify/criteria/model.ts'
import { summariseLive } from '../../verify/live/live-results.ts'
import { coverageOf } from '../../verify/tests/model.ts'
import { answerPaths } from '../../verify/trace/answer.ts'
import { countedRecords } from '../../verify/trace/claims.ts'
import { collectionStatusOf, levelsOf } from '../../verify/trace/request.ts'
import type { Survey } from '../../verify/trace/survey.ts'

export interface Briefing {
  projectRoot: string
  revision: string | null
  survey: Survey
  /** Those to be judged now. */
  criteria: Criterion[]
  skill: Skill
  configuration: Configuration
  workflow: Workflow
}

export type AgentRequest = ReturnType<typeof describeRequest>

/** The facts of a prompt, as JSON for `TEA_REQUEST`. `folder` is where the agent may write. */
export function describeRequest({ projectRoot, revision, survey, criteria, skill }: Briefing, folder: string) {
  const { request, inventory, live } = survey
  const { key, ...scope } = request.scope
  const absolute = (path: string) => join(projectRoot, path)
  const records = countedRecords(live)
  const status = collectionStatusOf(request, live)
  const place = ({ file, line, title }: { file: string; line: number; title: string }) => ({ file, line, title })
  const paths = answerPaths(key)
  const inFolder = (name: keyof typeof paths) => join(folder, paths[name])
  return {
    schemaVersion: 1,
    criteria: criteria.map((criterion) => ({
      id: criterion.id,
      text: criterion.text,
      priority: survey.rankOf(criterion).priority,
    })),
    outputs: {
      mapping: inFolder('mapping'),
      matrix: inFolder('matrix'),
      summary: inFolder('summary'),
      gate: inFolder('gate'),
    },
    ledger: criteria.map((criterion) => {
      const { priority, prioritySource } = survey.rankOf(criterion)
      const { id, text, source } = criterion
      return { id, requirement: text, priority, source, priorityAssumed: prioritySource === 'assumed' }
    }),
    leads: criteria.flatMap((criterion) => {
      const found = survey.links.get(criterion)
      const lead = {
        id: criterion.id,
        labelled: found?.links.map(({ test }) => place(test)) ?? [],
        likely: found?.likely.map(({ file, test }) => (test ? place(test) : { file })) ?? [],
        liveRecords: records.get(criterion.id) ?? [],
      }
      return lead.labelled.length + lead.likely.length + lead.liveRecords.length > 0 ? [lead] : []
    }),
    inactiveTests: inventory.tests
      .filter(({ state }) => state !== 'active')
      .map((test) => ({ ...place(test), state: test.state, mayBeCited: coverageOf(test.state) !== 'never' })),
    target: { ...scope, runKey: key },
    projectRoot,
    skillRoot: skill.root,
    knowledgeRoot: skill.knowledgeRoot,
    testDirs: inventory.searched.map(absolute),
    sourceDir: absolute(request.sourceDir),
    artifactRoot: absolute(request.artifactRoot),
    testDesigns: survey.testDesigns.map(absolute),
    nfrAssessment: survey.nfr && absolute(survey.nfr),
    liveResults: absolute(request.liveResults),
    waiverRegister: absolute(request.waiverRegister),
    liveEvidence: summariseLive(live, 0),
    coverageLevels: levelsOf(request),
    collectionMode: request.collectionMode,
    collectionStatus: status,
    allowGate: request.allowGate,
    isGateEligible: request.allowGate && status === 'COLLECTED',
    revision: revision ?? 'unknown',
  }
}
