import type { TraceRequest } from './request.ts'
import type { TraceVerdict } from './verdict.ts'
import { COVERAGE_LEVELS, DEFAULT_ARTIFACT_ROOT } from './vocabulary.ts'

/** Command lines for the same scope: to have an agent judge it, and to draft a mapping file. */
export function suggestCommands(request: TraceRequest): TraceVerdict['commands'] {
  const { coverageLevels, artifactRoot, mapping } = request
  const options: [string, string | null | false][] = [
    ['target', request.scope.document],
    ['target-id', request.targetId],
    ['gate-type', request.gateType],
    ...request.testDirs.map((folder): [string, string] => ['test-dir', folder || '.']),
    ['source-dir', request.sourceDir || null],
    ['coverage-levels', coverageLevels.length < COVERAGE_LEVELS.length && coverageLevels.join(',')],
    ['output-dir', artifactRoot !== DEFAULT_ARTIFACT_ROOT && (artifactRoot || '.')],
    ['mapping', mapping !== null && !mapping.isShared && mapping.file],
  ]
  const scope = options
    .map(([name, value]) => (value ? ` --${name}${value.startsWith('-') ? '=' : ' '}${quote(value)}` : ''))
    .join('')
  return {
    judge: `tea trace --agent claude${scope}`,
    draft: `tea trace --agent builtin${scope} --draft-mapping ${mapping ? 'trace-mapping.draft.json' : 'trace-mapping.json'}`,
  }
}

function quote(word: string): string {
  return /^[\w./,:=@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`
}
