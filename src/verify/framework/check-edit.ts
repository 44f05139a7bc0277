import { isWithin } from '../../store/names.ts'
import { diffTrees } from '../../store/tree-diff.ts'
import { checkPipeline, formatFinding } from '../pipelines/check.ts'
import { isPipelinePath } from '../pipelines/platform.ts'
import { type ProjectFiles, treeFiles } from '../test-commands/files.ts'
import { type Case, firstInput, journalIssue } from './case.ts'
import type { Change } from './check-changes.ts'
import type { Digest } from './facts.ts'
import { syntaxProblem } from './syntax.ts'
import type { Issue } from './verdict.ts'

const ABOUT_MODE = /\b(chmod|executable)\b/i

/** Each input is accounted for, and no edit leaves a file worse than it found it. */
export function checkEdit(seen: Case, changes: Change[]): Issue[] {
  const issues: Issue[] = []
  for (const input of seen.facts.inputs) {
    const problem = recordProblem(seen, input)
    if (problem) issues.push(journalIssue(seen, 'edit_applied', 'EDIT_UNACCOUNTED', `${input.path} ${problem}.`))
  }
  const { objects, input, after, request, facts } = seen
  // An edit that was made before a Resume is not among this run's changes.
  const began = firstInput(seen)
  const earlier = facts.inputs.filter(({ before, after }) => request.resume && before?.content !== after?.content)
  const changed = began ? [...diffTrees(objects, began, after)] : [...changes, ...earlier]
  const [old, now] = [treeFiles(objects, began ?? input), treeFiles(objects, after)]
  for (const path of new Set(changed.map((each) => each.path))) {
    if (!request.inputs.some((each) => isWithin(path, each))) continue
    // Where the file that was edited is not known, it may have had tests that gate.
    const isUnknown = !began && earlier.some((each) => each.path === path)
    const message = damageOf(path, now, isUnknown ? undefined : old)
    if (message) issues.push({ code: 'EDIT_BROKE_FILE', message })
  }
  return issues
}

function recordProblem(seen: Case, { path, before, after }: Case['facts']['inputs'][number]): string | undefined {
  const record = seen.phases.flatMap((phase) => seen.journal.edits[phase]).find((each) => each.path === path)
  const fits = (digest: Digest, given: string | null) => [digest.content, ...digest.withMode].includes(given ?? '')
  if (!record) return 'has no record in edit_applied'
  if (!after) return 'no longer exists'
  if (before && !fits(before, record.before)) return 'has a before_sha256 that is not its digest before the edit'
  if (record.before === null) return 'has no before_sha256'
  if (!fits(after, record.after)) return 'has an after_sha256 that is not its digest now'
  const isSame = fits(after, before?.content ?? record.before)
  if (record.status === 'applied') {
    const isModeEdit = ABOUT_MODE.test(seen.request.instructions) && before?.withMode[0] !== after.withMode[0]
    return isSame && !isModeEdit ? 'is recorded as applied, but its content did not change' : undefined
  }
  if (record.status !== 'noop') return 'must be recorded as applied or noop'
  if (!isSame) return 'is recorded as noop, but it changed'
  return record.reason === '' ? 'is recorded as noop, with no reason' : undefined
}

function damageOf(path: string, now: ProjectFiles, old: ProjectFiles | undefined): string | undefined {
  const bytes = now.read(path)
  if (!bytes) return undefined
  const problem = syntaxProblem(path, bytes)
  if (problem) return problem
  if (!isPipelinePath(path)) return undefined
  const faultIn = (files: ProjectFiles) => checkPipeline({ files, path, commands: [] }).findings[0]
  const fault = faultIn(now)
  // A pipeline that never ran tests, such as a release job, need not start to.
  const usedToGate = old ? !faultIn(old) : fault?.code === 'PIPELINE_NO_GATE'
  return fault && (usedToGate || fault.code === 'PIPELINE_MALFORMED') ? formatFinding(fault) : undefined
}
