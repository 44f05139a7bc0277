import { GATE_TYPES, type GateType } from '../verify/criteria/identity.ts'
import {
  COLLECTION_MODES,
  COVERAGE_LEVELS,
  type CollectionMode,
  type CoverageLevel,
} from '../verify/trace/vocabulary.ts'
import type { TraceOptions } from '../workflows/trace/options.ts'
import { AGENT_OPTIONS, parseAgentOptions } from './agent-options.ts'
import type { Flags, Syntax } from './arguments.ts'

const OPTIONS = {
  target: { value: 'file', help: 'A story, epic or requirements document; by default the whole project' },
  'target-id': { value: 'id', help: 'The story or epic to trace, or the id of a release or hotfix' },
  'gate-type': { value: 'type', help: `${GATE_TYPES.join(', ')}; by default inferred from the target` },
  'test-dir': { value: 'dir', repeats: true, help: 'Where tests are; by default tests, or else anywhere' },
  'source-dir': { value: 'dir', help: 'Where criteria are looked for, or inferred from' },
  mapping: { value: 'file', help: "A person's mapping of criteria to tests" },
  'draft-mapping': { value: 'file', help: 'Write a new mapping file from the suggestions, to be confirmed' },
  junit: { value: 'file', repeats: true, help: 'Test results as JUnit XML' },
  'live-results': { value: 'file', help: 'By default live-verification-results.json in the artifact root' },
  'waiver-register': { value: 'file', help: 'By default gate-waivers.md in the artifact root' },
  'coverage-levels': { value: 'list', help: `The levels that count; by default ${COVERAGE_LEVELS.join(',')}` },
  'collection-mode': { value: 'mode', help: COLLECTION_MODES.join(', ') },
  'trust-declared': { help: 'Let a gate pass on the labels in tests alone' },
  'no-gate': { help: 'Collect coverage without a gate' },
  'require-gate': { help: 'Exit 1 if no gate was evaluated' },
  'fail-on': { value: 'status', help: 'fail (the default), or concerns to exit 1 on CONCERNS too' },
  fresh: { help: 'Use no judgement of an earlier run' },
  ...AGENT_OPTIONS,
  json: { value: 'file', help: 'Also save the result here' },
  'github-summary': { help: "Add the result to the GitHub Actions job's summary" },
  'output-dir': { value: 'dir', help: 'The artifact root; by default _bmad-output/test-artifacts' },
  'evidence-dir': { value: 'dir', help: 'Where attempts are copied; by default .tea-runs' },
  'artifacts-dir': { value: 'dir', help: 'The same, but it may lie outside the project' },
  'project-root': { value: 'dir', help: 'The project; by default the current folder' },
  store: { value: 'dir', help: 'The store; by default TEA_STORE, or tea-store in the Git folder' },
} as const

export const TRACE_SYNTAX = {
  about: [
    'It prints a summary at a terminal, and otherwise the result as JSON.',
    'It exits 0, 1 if the gate fails, 2 on bad input, or 3 if the agent fails or its work is rejected.',
  ],
  options: OPTIONS,
  examples: [
    'trace --agent builtin --target docs/stories/4-2-export.md',
    'trace --agent claude --target docs/epics.md --target-id 4 --json trace-result.json',
    'trace --agent builtin --junit junit.xml --fail-on concerns --require-gate',
  ],
} satisfies Syntax

/** The options that name an input, which `--json` must not overwrite. */
export const INPUT_OPTIONS = [
  'target',
  'test-dir',
  'mapping',
  'draft-mapping',
  'junit',
  'live-results',
  'waiver-register',
  'skill-root',
]

/** The words are checked by the workflow, which the library's callers go through as well. */
export function toTraceOptions(flags: Flags<typeof OPTIONS>, cwd: string): TraceOptions {
  const { name, command, args, envPass, timeoutMs, retries, skillRoot } = parseAgentOptions(flags, { cwd, retries: 1 })
  return {
    ...{ agent: name, model: flags.model, agentCmd: command, agentArgs: args, envPass, timeoutMs, retries, skillRoot },
    target: flags.target,
    targetId: flags['target-id'],
    gateType: flags['gate-type'] as GateType | undefined,
    testDirs: flags['test-dir'],
    sourceDir: flags['source-dir'],
    mapping: flags.mapping,
    draftMapping: flags['draft-mapping'],
    junit: flags.junit,
    liveResults: flags['live-results'],
    waiverRegister: flags['waiver-register'],
    coverageLevels: flags['coverage-levels']?.split(',').map((level) => level.trim().toLowerCase() as CoverageLevel),
    collectionMode: flags['collection-mode'] as CollectionMode | undefined,
    trustDeclared: flags['trust-declared'] || undefined,
    gate: !flags['no-gate'],
    fresh: flags.fresh,
    outputDir: flags['output-dir'],
    evidenceDir: flags['evidence-dir'],
    artifactsDir: flags['artifacts-dir'],
  }
}
