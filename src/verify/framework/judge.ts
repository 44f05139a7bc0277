import type * as v from 'valibot'
import { formatJson, parseJson } from '../../parse.ts'
import { malformed } from '../../store/node.ts'
import { readTreeFile } from '../../store/tree.ts'
import type { Evidence, Judge } from '../judge.ts'
import { type Case, isContractLate, presentAmong } from './case.ts'
import { projectChanges, strayChanges } from './check-changes.ts'
import { checkCreate } from './check-create.ts'
import { artifactsOf, checkJournal } from './check-journal.ts'
import { checkRerun } from './check-rerun.ts'
import { checkValidate } from './check-validate.ts'
import { FACTS_FILE, RERUN_FILE, RerunSchema, SetupFactsSchema } from './facts.ts'
import { writeReport } from './report.ts'
import { phasesOf, readSetupRequest } from './request.ts'
import type { SetupVerdict } from './verdict.ts'

const MAX_STRAY_ISSUES = 20

/** Says whether a set-up is complete. The journal is the agent's account, and is checked against the frozen trees. */
export const setupJudge: Judge<SetupVerdict> = {
  rules: 'framework/1',
  async judge(evidence) {
    const seen = readCase(evidence)
    if (!seen) throw malformed('a set-up has no record of what its agent left')
    const verdict = await decide(seen, evidence)
    verdict.issues = [...new Map(verdict.issues.map((issue) => [issue.message, issue])).values()]
    verdict.completed = verdict.issues.length === 0
    return {
      status: verdict.completed ? 'completed' : 'failed',
      outcome: verdict.completed ? (verdict.validation?.status ?? 'complete') : 'incomplete',
      verdict,
      outputs: {
        'report.md': writeReport(seen.request, verdict),
        'verification.json': formatJson(verdict.verification),
      },
      publishes: [],
    }
  },
}

type Stored = Pick<Evidence, 'objects' | 'request' | 'input' | 'after' | 'context'>

/** Undefined for a run that was killed before it could look at the project again. */
export function readCase(stored: Stored): Omit<Case, 'journal'> | undefined {
  const { objects, input, after, context } = stored
  const facts = readContext(stored, SetupFactsSchema, FACTS_FILE)
  if (!facts || !after) return undefined
  const request = readSetupRequest(objects, stored.request)
  return { objects, input, after, context, request, facts, phases: phasesOf(request.scope) }
}

function readContext<S extends v.GenericSchema>({ objects, context }: Stored, schema: S, name: string) {
  const bytes = readTreeFile(objects, context, name)
  return bytes && parseJson(schema, bytes, name)
}

async function decide(found: Omit<Case, 'journal'>, evidence: Evidence): Promise<SetupVerdict> {
  const { request, facts, phases } = found
  const { journal } = facts
  const changes = projectChanges(found)
  const verdict: SetupVerdict = {
    completed: false,
    scope: request.scope,
    operation: request.operation,
    resumed: request.resume,
    journal: request.journal,
    setupId: journal?.runId ?? null,
    artifacts: [],
    issues: [],
    verification: [],
    pipeline: null,
    validation: null,
    claims: [],
    changes: changes.map(({ path, change }) => ({ path, change })),
  }
  const { issues } = verdict
  if (!journal) {
    issues.push({ code: 'NO_JOURNAL', message: `The agent left no journal at ${request.journal}.` })
    return verdict
  }
  const seen: Case = { ...found, journal }
  const named = phases.flatMap((phase) => artifactsOf(seen, phase))
  verdict.artifacts = [...new Set([request.journal, ...presentAmong(seen, named)])]
  verdict.claims = claimsOf(seen)
  if (journal.offer !== null && journal.status !== 'completed' && request.scope === 'ci') {
    issues.push({ code: 'NO_FRAMEWORK', message: `The set-up stopped at an offer: ${journal.offer}` })
    if (changes.length === 0) return verdict
  }
  issues.push(...checkJournal(seen))

  const stray = strayChanges(seen, changes)
  issues.push(...stray.slice(0, MAX_STRAY_ISSUES).map(({ message }) => ({ code: 'STRAY_CHANGE', message })))
  if (stray.length > MAX_STRAY_ISSUES) {
    issues.push({ code: 'STRAY_CHANGE', message: `So were ${stray.length - MAX_STRAY_ISSUES} more files.` })
  }
  if (!facts.isSavedRequestIntact) {
    issues.push({ code: 'REQUEST_ALTERED', message: 'The agent changed the saved request, which was put back.' })
  }
  if (!facts.isHistoryIntact) {
    issues.push({ code: 'HISTORY_REWRITTEN', message: "The store's history was rewritten while the agent ran." })
  }

  if (request.operation === 'edit') issues.push(...(await import('./check-edit.ts')).checkEdit(seen, changes))
  else if (request.operation === 'validate') {
    const checked = checkValidate(seen)
    issues.push(...checked.issues)
    verdict.validation = checked.validation
  } else {
    const checked = checkCreate(seen)
    issues.push(...checked.issues)
    verdict.pipeline = checked.pipeline
    const record = readContext(evidence, RerunSchema, RERUN_FILE)
    if (issues.length > 0 && !record) return verdict
    const rerun = await checkRerun(seen, record, evidence.attempts)
    issues.push(...rerun.issues)
    verdict.verification = rerun.verification
  }
  return verdict
}

function claimsOf(seen: Case): SetupVerdict['claims'] {
  const { request, journal, phases } = seen
  const claims = (journal.hooksCompleted ?? []).map((key) => ({
    subject: `hook ${key}`,
    text: String(journal.hookTexts[key] ?? ''),
  }))
  if (request.agent.name === 'builtin') return claims
  if (request.operation === 'validate') claims.push({ subject: 'validation', text: 'The findings of its reports.' })
  if (request.operation === 'create' && isContractLate(seen)) {
    claims.push({
      subject: 'contract',
      text: 'That it was fixed before the work. It was first seen when all was done.',
    })
  }
  for (const { path, status, reason } of request.operation === 'edit'
    ? phases.flatMap((each) => journal.edits[each])
    : []) {
    const text =
      status === 'noop' ? `No change was needed: ${reason}` : 'That the change is the one that was asked for.'
    claims.push({ subject: `edit ${path}`, text })
  }
  return claims
}
