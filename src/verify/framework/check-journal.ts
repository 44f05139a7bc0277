import { isDeepStrictEqual } from 'node:util'
import { type Case, isSameSet, journalIssue, listed, presentAmong } from './case.ts'
import {
  ciCommands,
  configPaths,
  contractList,
  type Journal,
  targetsOf,
  testCommands,
  testFolders,
  uncertainHooks,
} from './journal.ts'
import { isMapping } from './parse-journal.ts'
import type { Phase } from './request.ts'
import type { Issue } from './verdict.ts'

/** What every operation's journal must show. */
export function* checkJournal(seen: Case): Generator<Issue> {
  const { request, journal, facts, phases } = seen
  const expected = [
    ['workflowStatus', journal.status, 'completed'],
    ['setup_scope', journal.scope, request.scope],
    ['setup_operation', journal.operation, request.operation],
  ] as const
  for (const [field, found, wanted] of expected) {
    if (found === wanted) continue
    yield journalIssue(seen, field, 'JOURNAL_MISMATCH', `${field} is ${found ?? 'missing'}, and must be ${wanted}.`)
  }
  if (journal.runId === null) {
    yield journalIssue(seen, 'run_id', 'JOURNAL_ID', 'run_id must be text that is not empty; quote a number.')
  } else if (!request.resume && journal.runId === facts.previousId) {
    yield journalIssue(seen, 'run_id', 'JOURNAL_STALE', 'run_id is that of an earlier set-up; a new one needs its own.')
  }
  yield* checkHooks(seen)

  for (const phase of phases) {
    const status = journal.phaseStatus[phase]
    if (status !== 'completed') {
      yield journalIssue(seen, 'phase_status', 'PHASE_UNFINISHED', `The ${phase} phase is ${status ?? 'not recorded'}.`)
    }
    const paths = artifactsOf(seen, phase)
    if (paths.length === 0)
      yield journalIssue(seen, 'phase_targets', 'NO_ARTIFACTS', `The ${phase} phase names no file.`)
    const present = presentAmong(seen, paths)
    for (const path of paths.filter((each) => !present.has(each))) {
      yield { code: 'ARTIFACT_MISSING', message: `${path} is named by the ${phase} phase, but does not exist.` }
    }
  }
  const targets = targetsOf(journal, phases)
  if (request.operation !== 'create' && (targets.length === 0 || !isSameSet(targets, request.inputs))) {
    const message = `phase_targets must be exactly the inputs (${listed(request.inputs)}), but is ${listed(targets)}.`
    yield journalIssue(seen, 'phase_targets', 'TARGETS_DIFFER', message)
  }
  for (const earlier of facts.resumed) yield* checkKept(seen, earlier)
  if (request.operation === 'create' && facts.frozen?.runId === journal.runId) yield* checkTests(seen, facts.frozen)
}

export function artifactsOf({ request, journal }: Case, phase: Phase): string[] {
  if (request.operation === 'validate') return journal.reports[phase]
  if (request.operation === 'edit') return journal.targets[phase]
  const own = phase === 'ci' ? (journal.pipeline ?? []) : [...configPaths(journal), ...testFolders(journal)]
  return [...new Set([own, journal.targets[phase], journal.checkpoints[phase]].flat())]
}

function* checkHooks(seen: Case): Generator<Issue> {
  const { hooksStarted, hooksCompleted, hookTexts } = seen.journal
  const issue = (message: string) => journalIssue(seen, 'hooks_started', 'HOOK_LEDGER', message)
  if (!hooksStarted || !hooksCompleted) {
    yield issue('hooks_started and hooks_completed must both be lists, even if they are empty.')
    return
  }
  for (const key of uncertainHooks(seen.journal)) {
    yield issue(`The hook ${key} was started and not completed. Settle it with: tea framework settle ${key}`)
  }
  for (const key of new Set(hooksStarted.filter((each, at) => hooksStarted.indexOf(each) !== at))) {
    yield issue(`The hook ${key} was started more than once.`)
  }
  for (const [key, text] of Object.entries(seen.request.hooks)) {
    if (!hooksStarted.includes(key)) yield issue(`The hook ${key} is configured, but was not started.`)
    else if (hookTexts[key] !== text) yield issue(`hook_instructions does not hold the configured text of ${key}.`)
  }
}

/** Resuming may add to the journal, and never rewrites it. */
function* checkKept(seen: Case, earlier: Journal): Generator<Issue> {
  const { journal, phases } = seen
  const changed = (field: string, what: string) =>
    journalIssue(seen, field, 'RESUME_REWROTE', `${what} changed when the set-up was resumed.`)
  if (journal.runId !== earlier.runId) yield changed('run_id', 'run_id')
  const keys = Object.keys(earlier.contract).filter((key) => !isKept(earlier.contract[key], journal.contract[key]))
  for (const key of keys) yield changed('contract', `The contract's ${key}`)
  if (keys.length === 0) yield* checkTests(seen, earlier)
  const fields = {
    phase_targets: 'targets',
    phase_checkpoints: 'checkpoints',
    validation_reports: 'reports',
    edit_requests: 'editRequests',
  } as const
  for (const phase of phases) {
    for (const [field, name] of Object.entries(fields)) {
      const saved = earlier[name][phase]
      const isEmpty = saved === null || saved === '' || isDeepStrictEqual(saved, [])
      if (!isEmpty && !isKept(saved, journal[name][phase])) yield changed(field, `${field}.${phase}`)
    }
    for (const record of earlier.edits[phase].filter(({ status }) => status === 'applied' || status === 'noop')) {
      const now = journal.edits[phase].find(({ path }) => path === record.path)
      if (!isDeepStrictEqual(record, now)) yield changed('edit_applied', `The finished edit of ${record.path}`)
    }
  }
  for (const key of earlier.hooksStarted ?? []) {
    const isSame = journal.hooksStarted?.includes(key) && journal.hookTexts[key] === earlier.hookTexts[key]
    if (!isSame) yield changed('hooks_started', `The record of the hook ${key}`)
  }
}

/** Compares what takes effect, so that a new key cannot outrank a frozen one. */
function* checkTests(seen: Case, frozen: Journal): Generator<Issue> {
  if (!testCommands(frozen)) return
  const terms = {
    'test commands': testCommands,
    'CI test commands': (journal: Journal) => (seen.phases.includes('ci') ? ciCommands(journal) : null),
    pipeline: (journal: Journal) => (frozen.pipeline === null ? null : journal.pipeline),
    'CI platform': (journal: Journal) => (frozen.platform === null ? null : journal.platform),
    services: (journal: Journal) =>
      contractList(frozen, 'service_commands').length > 0 ? contractList(journal, 'service_commands') : null,
  }
  for (const [name, read] of Object.entries(terms)) {
    const [was, is] = [frozen, seen.journal].map((journal) => JSON.stringify(read(journal)))
    if (was === is) continue
    yield journalIssue(seen, 'contract', 'CONTRACT_CHANGED', `The contract froze its ${name} as ${was}, not ${is}.`)
  }
}

function isKept(saved: unknown, now: unknown): boolean {
  if (!isMapping(saved) || !isMapping(now)) return isDeepStrictEqual(saved, now)
  return Object.keys(saved).every((key) => isKept(saved[key], now[key]))
}
