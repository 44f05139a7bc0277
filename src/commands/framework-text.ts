import { describeProofs, describeVerification } from '../verify/framework/report.ts'
import type { SetupVerdict } from '../verify/framework/verdict.ts'
import { bold, dim, green, indent, oneLine, red, verdictWord } from './text.ts'

const MAX_CHANGES = 30

/** A set-up's verdict for a person: what is unresolved, what was proved, and what was only claimed. */
export function setupText(verdict: SetupVerdict): string {
  const { completed, operation, scope, issues, verification, pipeline, validation, claims, changes } = verdict
  const block = (title: string, lines: string[]) =>
    lines.length === 0 ? [] : [`${dim(title)}\n${indent(lines.map(oneLine).join('\n'))}`]
  const more = changes.length > MAX_CHANGES ? [`and ${changes.length - MAX_CHANGES} more`] : []
  const finding = validation ? `; the validation says ${verdictWord(validation.status)}` : ''
  return [
    `${bold(completed ? green('Complete') : red('Incomplete'))}: ${operation}, scope ${scope}${finding}`,
    ...block(
      'Unresolved',
      issues.map(({ message }) => message),
    ),
    ...block('Tests', verification.map(describeVerification)),
    ...block('CI', describeProofs(pipeline)),
    ...block('Reports', validation?.reports.map(({ status, path }) => `${status} ${path}`) ?? []),
    ...block(
      "The agent's own claims, not checked",
      claims.map(({ subject, text }) => `${subject}: ${text}`),
    ),
    ...block('Changes', [
      ...changes.slice(0, MAX_CHANGES).map(({ path, change }) => `${change.padEnd(8)} ${path}`),
      ...more,
    ]),
  ].join('\n\n')
}
