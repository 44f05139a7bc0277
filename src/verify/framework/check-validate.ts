import { posix } from 'node:path'
import { TeaError } from '../../errors.ts'
import { findEntry, readTreeFile } from '../../store/tree.ts'
import { type Case, isSameSet, listed, presentAmong } from './case.ts'
import { REPORTS_FOLDER } from './facts.ts'
import { parseFrontmatter } from './frontmatter.ts'
import type { Phase } from './request.ts'
import { type Issue, type SetupVerdict, VALIDATION_STATUSES, type ValidationStatus } from './verdict.ts'

/** A Validate is complete when each input has a report of its own, whatever that report found. */
export function checkValidate(seen: Case): { issues: Issue[]; validation: SetupVerdict['validation'] } {
  const { journal, phases, facts } = seen
  const issues: Issue[] = []
  const reports: { phase: Phase; path: string; status: ValidationStatus }[] = []
  for (const phase of phases) {
    for (const path of presentAmong(seen, journal.reports[phase])) {
      const read = readReport(seen, phase, path)
      if ('problem' in read) issues.push({ code: 'REPORT_REFUSED', message: read.problem })
      else reports.push({ phase, path, status: read.status })
    }
  }
  for (const { path, before, after } of facts.inputs) {
    if (after && (!before || [after.content, ...after.withMode].includes(before.content))) continue
    issues.push({ code: 'INPUT_CHANGED', message: `${path || '.'} is not as it was when the validation began.` })
  }
  const status = VALIDATION_STATUSES.findLast((each) => reports.some((report) => report.status === each))
  return { issues, validation: status ? { status, reports } : null }
}

function readReport(seen: Case, phase: Phase, path: string): { status: ValidationStatus } | { problem: string } {
  const { objects, context, input, journal, request, facts } = seen
  const bytes = readTreeFile(objects, context, `${REPORTS_FOLDER}/${path}`)
  if (!bytes?.length) return { problem: `${path} is empty, or is not a report.` }
  const isNew = facts.present.some((each) => each.path === path && each.isNew) && !findEntry(objects, input, path)
  if (!request.resume && !isNew) return { problem: `${path} is older than this validation, which needs a new report.` }
  try {
    const { fields, lines, body } = parseFrontmatter(bytes, path)
    const refuse = (field: string, reason: string) => ({ problem: `${path}:${lines[field] ?? 1}: ${reason}` })
    if (fields.run_id !== journal.runId) return refuse('run_id', "Its run_id is not the journal's.")
    const status = VALIDATION_STATUSES.find((each) => each === fields.status)
    if (!status) return refuse('status', 'Its status must be PASS, WARN or FAIL.')
    if (body.trim() === '') return refuse('status', 'It has no findings below its frontmatter.')
    const covered = Array.isArray(fields.validated_artifacts) ? fields.validated_artifacts.map(plainPath) : []
    if (covered.length > 0 && isSameSet(covered, journal.targets[phase])) return { status }
    return refuse('validated_artifacts', `validated_artifacts must be exactly ${listed(journal.targets[phase])}.`)
  } catch (error) {
    if (error instanceof TeaError) return { problem: error.message }
    throw error
  }
}

function plainPath(path: unknown): string {
  return posix.normalize(String(path).replace(/^\{project-root\}/, '.')).replace(/^\.\/?$|\/$/, '')
}
