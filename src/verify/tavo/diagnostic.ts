import type { Diagnostic } from '../../envelope.ts'

export type Fix =
  | { kind: 'create-file'; file: string; content: string; risk: 'low' }
  | { kind: 'replace-text' | 'update-import'; file: string; before: string; after: string; risk: 'low' }
  | { kind: 'run-command'; command: string; risk: 'low' }
  | { kind: 'manual'; risk: 'manual' }

export interface SourceRange {
  startLine: number
  startColumn: number
  endLine: number
  endColumn: number
}

export interface Details {
  file?: string | undefined
  line?: number | undefined
  sourceRange?: SourceRange | undefined
  suggestedFix?: string | undefined
  confidence?: 'medium'
  fix?: Fix | undefined
}

export type Finding = Diagnostic & { fix?: Fix | undefined }

/** The level and the category of each code. */
const CODES = {
  'missing-tavo-config': ['error', 'project-shape'],
  'invalid-tavo-config': ['error', 'project-shape'],
  'config-value-computed': ['warning', 'project-shape'],
  'missing-package-json': ['error', 'project-shape'],
  'invalid-package-json': ['error', 'project-shape'],
  'missing-pages-dir': ['error', 'project-shape'],
  'missing-css-entry': ['warning', 'project-shape'],
  'missing-bootstrap': ['warning', 'project-shape'],
  'invalid-route-segment': ['error', 'routing'],
  'duplicate-route': ['error', 'routing'],
  'csr-static-options': ['warning', 'routing'],
  'missing-page-load-context-import': ['error', 'agent-convention'],
  'browser-api-in-loader': ['warning', 'server-boundary'],
  'react-api-in-tavo-component': ['warning', 'agent-convention'],
  'route-pattern-mismatch': ['error', 'routing'],
  'incompatible-route-manifest': ['warning', 'routing'],
  'stale-route-artifacts': ['warning', 'routing'],
  'invalid-route-manifest': ['warning', 'routing'],
  'route-parse-error': ['error', 'runtime-smoke'],
  'route-missing-default-export': ['error', 'runtime-smoke'],
  'route-top-level-throw': ['error', 'runtime-smoke'],
  'module-parse-error': ['error', 'runtime-smoke'],
  'module-top-level-throw': ['error', 'runtime-smoke'],
  'import-not-found': ['error', 'runtime-smoke'],
  'import-not-exported': ['error', 'runtime-smoke'],
  'typecheck-skipped': ['warning', 'typecheck'],
  'typecheck-failed': ['error', 'typecheck'],
  'plugin-preflight-skipped': ['warning', 'project-shape'],
  'change-interrupted': ['error', 'project-shape'],
  'verify-file-missing': ['warning', 'spec'],
  'verify-nothing-checked': ['warning', 'spec'],
  'inspect-target-required': ['error', 'spec'],
  'inspect-target-not-found': ['error', 'project-shape'],
  'agent-context-invalid': ['error', 'spec'],
  'agent-target-not-found': ['error', 'project-shape'],
  'agent-target-unmatched': ['warning', 'project-shape'],
  'agent-context-truncated': ['warning', 'project-shape'],
  'agent-context-budget-exceeded': ['error', 'project-shape'],
} as const

export type Code = keyof typeof CODES

export function finding(code: Code, message: string, details: Details = {}): Finding {
  const [level, category] = CODES[code]
  const { line, fix } = details
  const atLine = line && { sourceRange: { startLine: line, startColumn: 1, endLine: line, endColumn: 1 } }
  return {
    code,
    level,
    category,
    confidence: 'high',
    safeToAutoFix: fix?.risk === 'low',
    message,
    ...atLine,
    ...details,
  }
}

export const isError = ({ level }: Diagnostic) => level === 'error'
