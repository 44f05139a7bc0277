import { childPath } from '../../store/names.ts'
import type { TraceRequest } from './request.ts'
import type { TraceVerdict } from './verdict.ts'
import { COVERAGE_LEVELS, DEFAULT_ARTIFACT_ROOT, LIVE_RESULTS_FILE, WAIVER_REGISTER_FILE } from './vocabulary.ts'

/** Command lines for the same scope: to have an agent judge it, and to draft a mapping file. */
export function suggestCommands(request: TraceRequest): TraceVerdict['commands'] {
  const scope = scopeOptions(request)
  return {
    judge: `tea trace --agent claude${scope}`,
    draft: `tea trace --agent builtin${scope} --draft-mapping ${request.mapping ? 'trace-mapping.draft.json' : 'trace-mapping.json'}`,
  }
}

/** The command line that asks the same again, from a folder that reaches the project as `projectRoot`. */
export function retraceCommand(request: TraceRequest, projectRoot: string): string {
  const { agent, artifactRoot, liveResults, waiverRegister, collectionMode } = request
  const unlessDefault = (path: string, name: string) => path !== childPath(artifactRoot, name) && path
  const rest = optionsText([
    ['live-results', unlessDefault(liveResults, LIVE_RESULTS_FILE)],
    ['waiver-register', unlessDefault(waiverRegister, WAIVER_REGISTER_FILE)],
    ['collection-mode', collectionMode !== 'contract_static' && collectionMode],
    ['no-gate', collectionMode === 'contract_static' && !request.allowGate],
    ['trust-declared', request.trustDeclared],
    ['project-root', projectRoot],
  ])
  // A custom agent's command is stored text, and is never offered to be pasted. Its judgements carry forward anyway.
  return `tea trace --agent ${quote(agent.name === 'custom' ? 'builtin' : agent.name)}${scopeOptions(request)}${rest}`
}

type OptionValue = [name: string, value: string | boolean | null]

function scopeOptions(request: TraceRequest): string {
  const { coverageLevels, artifactRoot, mapping } = request
  return optionsText([
    ['target', request.scope.document],
    ['target-id', request.targetId],
    ['gate-type', request.gateType],
    ...request.testDirs.map((folder): OptionValue => ['test-dir', folder || '.']),
    ['source-dir', request.sourceDir || null],
    ['coverage-levels', coverageLevels.length < COVERAGE_LEVELS.length && coverageLevels.join(',')],
    ['output-dir', artifactRoot !== DEFAULT_ARTIFACT_ROOT && (artifactRoot || '.')],
    ['mapping', mapping !== null && !mapping.isShared && mapping.file],
  ])
}

function optionsText(options: OptionValue[]): string {
  const text = ([name, value]: OptionValue) =>
    typeof value === 'string' ? ` --${name}${value.startsWith('-') ? '=' : ' '}${quote(value)}` : ` --${name}`
  return options
    .filter(([, value]) => value)
    .map(text)
    .join('')
}

function quote(word: string): string {
  return /^[\w./,:=@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`
}
