import type { SetupRequest } from './request.ts'
import type { SetupVerdict } from './verdict.ts'

/** Keeps any text from being read as Markdown or HTML. */
export function plain(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*[\]<>&|~]|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&')
}

export function section(title: string, items: string[]): string[] {
  return items.length === 0 ? [] : [`## ${title}`, items.map((item) => `- ${plain(item)}`).join('\n')]
}

/** `report.md`. A run that was never judged has only some of a verdict. */
export function writeReport(
  { agent, operation, scope }: Pick<SetupRequest, 'agent' | 'operation' | 'scope'>,
  verdict: Pick<SetupVerdict, 'completed' | 'issues'> & Partial<SetupVerdict>,
): string {
  const {
    completed,
    issues,
    artifacts = [],
    verification = [],
    claims = [],
    changes = [],
    pipeline,
    validation,
  } = verdict
  const facts = [
    `Operation: ${operation}`,
    `Scope: ${scope}`,
    `Completed: ${completed ? 'yes' : 'no'}`,
    `Agent: ${agent.name}${agent.model ? ` (${agent.model})` : ''}`,
    ...(validation ? [`Validation: ${validation.status}`] : []),
  ]
  const parts = [
    '# Test set-up',
    facts.map((fact) => `- ${plain(fact)}`).join('\n'),
    ...section(
      'Unresolved',
      issues.map(({ message }) => message),
    ),
    ...section('Proof', [...verification.map(describeVerification), ...describeProofs(pipeline)]),
    ...section(
      "The agent's own claims, which were not checked",
      claims.map(({ subject, text }) => `${subject}: ${text}`),
    ),
    ...section(
      'Changes',
      changes.map(({ path, change }) => `${path} (${change})`),
    ),
    ...section(
      'Artifacts',
      artifacts.map((path) => path || '.'),
    ),
  ]
  return `${parts.join('\n\n')}\n`
}

export function describeVerification(each: SetupVerdict['verification'][number]): string {
  const counts = `${each.passedTests} passed, ${each.failedTests} failed, ${each.skippedTests} skipped`
  return `${each.command}: ${each.verdict} (${each.runner ?? 'no known runner'}; ${counts})`
}

export function describeProofs(pipeline: SetupVerdict['pipeline'] | undefined): string[] {
  return pipeline?.proofs.map(({ file, line, job, command }) => `${file}:${line}: job ${job} runs ${command}`) ?? []
}
