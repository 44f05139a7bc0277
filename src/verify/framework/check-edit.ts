import { isWithin } from '../../store/names.ts'
import { checkPipeline, formatFinding } from '../pipelines/check.ts'
import { isPipelinePath } from '../pipelines/platform.ts'
import { treeFiles } from '../test-commands/files.ts'
import { type Case, journalIssue } from './case.ts'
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
  // An edit that was made before a Resume is not among this run's changes.
  const earlier = seen.facts.inputs.filter(
    ({ before, after }) => seen.request.resume && before?.content !== after?.content,
  )
  const inInputs = changes.filter(({ path }) => seen.request.inputs.some((input) => isWithin(path, input)))
  for (const path of new Set([...inInputs, ...earlier].map((each) => each.path))) {
    const isKnownBefore = !earlier.some((each) => each.path === path)
    const message = damageOf(seen, path, isKnownBefore)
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

function damageOf({ objects, input, after }: Case, path: string, isKnownBefore: boolean) {
  const [old, now] = [treeFiles(objects, input), treeFiles(objects, after)]
  const bytes = now.read(path)
  if (!bytes) return undefined
  const problem = syntaxProblem(path, bytes)
  if (problem) return problem
  if (!isPipelinePath(path)) return undefined
  const [was, is] = [old, now].map((files) => checkPipeline({ files, path, commands: [] }).findings[0])
  // A pipeline that never ran tests, such as a release job, need not start to.
  const isHarmless = isKnownBefore && !was ? false : is?.code !== 'PIPELINE_MALFORMED'
  return is && !isHarmless ? formatFinding(is) : undefined
}
