import { TeaError } from '../../errors.ts'
import { parseFrontmatter } from './frontmatter.ts'
import type { Journal } from './journal.ts'
import type { Phase } from './request.ts'

const CONTRACT_PATHS = ['config_paths', 'test_dir', 'test_directories', 'pipeline_target', 'lockfile', 'artifact_paths']

type Fields = Record<string, unknown>

export const isMapping = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
const mapping = (value: unknown): Fields => (isMapping(value) ? value : {})
const text = (value: unknown) => (typeof value === 'string' && value.trim() !== '' ? value : null)
const list = (value: unknown): unknown[] => [value ?? []].flat()
const keys = (value: unknown) => (Array.isArray(value) ? value.map(String) : null)

/** `locate` makes a path project-relative, and throws if it leads outside the project. */
export function parseJournal(bytes: Uint8Array, file: string, locate: (path: string) => string): Journal {
  const { fields, lines } = parseFrontmatter(bytes, file)
  const pathAt = (key: string, value: unknown): string => {
    const line = lines[key] ?? 1
    const refuse = (reason: string, cause?: unknown) =>
      new TeaError('MALFORMED_JOURNAL', `${file}:${line}: In ${key}: ${reason}`, {
        hint: 'A path in the journal is text, and lies inside the project. The file was left as it is.',
        file,
        line,
        cause,
      })
    if (typeof value !== 'string') throw refuse(`${JSON.stringify(value ?? null)} is not a path.`)
    try {
      return locate(value)
    } catch (cause) {
      throw refuse((cause as Error).message, cause)
    }
  }
  // A template leaves an empty string where there is no such file.
  const pathsAt = (key: string, value: unknown) =>
    list(value).flatMap((each) => (each === '' ? [] : pathAt(key, isMapping(each) ? each.path : each)))
  const byPhase = <T>(key: string, read: (value: unknown, key: string) => T): Record<Phase, T> => ({
    framework: read(mapping(fields[key]).framework, key),
    ci: read(mapping(fields[key]).ci, key),
  })
  const paths = (key: string) => byPhase(key, (value) => pathsAt(key, value))

  const contract = { ...mapping(fields.contract) }
  for (const key of CONTRACT_PATHS) if (key in contract) contract[key] = pathsAt('contract', contract[key])
  const pipeline = list(contract.pipeline_target)[0] ?? pathsAt('pipeline_target', fields.pipeline_target)[0]
  return {
    runId: text(fields.run_id),
    status: text(fields.workflowStatus),
    scope: text(fields.setup_scope),
    operation: text(fields.setup_operation),
    phaseStatus: byPhase('phase_status', text),
    targets: paths('phase_targets'),
    checkpoints: paths('phase_checkpoints'),
    reports: paths('validation_reports'),
    editRequests: byPhase('edit_requests', (value) => value ?? null),
    edits: byPhase('edit_applied', (records, key) =>
      list(records)
        .map(mapping)
        .map((record) => ({
          path: pathAt(key, record.path),
          status: text(record.status),
          before: text(record.before_sha256),
          after: text(record.after_sha256),
          reason: text(record.reason) ?? '',
        })),
    ),
    contract,
    platform: text(contract.ci_platform) ?? text(fields.ci_platform),
    pipeline: typeof pipeline === 'string' ? pipeline : null,
    pipelineAction: text(fields.pipeline_action),
    offer: text(fields.framework_offer),
    hooksStarted: keys(fields.hooks_started),
    hooksCompleted: keys(fields.hooks_completed),
    hookTexts: mapping(fields.hook_instructions),
    lines,
  }
}
