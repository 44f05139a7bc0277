import { posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { TeaError } from '../../errors.ts'
import { isKnown } from '../test-commands/call.ts'
import type { ProjectFiles } from '../test-commands/files.ts'
import { type Invocation, type ResolvedCommand, resolveCommand } from '../test-commands/resolve.ts'
import { readAzure } from './azure.ts'
import { readCircleci } from './circleci.ts'
import { Sources } from './document.ts'
import { readGithub } from './github.ts'
import { readGitlab } from './gitlab.ts'
import { readHarness } from './harness.ts'
import { readJenkins } from './jenkins.ts'
import { guessPlatform, LOCATIONS, PLATFORMS, type Platform } from './platform.ts'
import type { Place, Step } from './step.ts'

export interface PipelineRequest {
  files: ProjectFiles
  /** From the project root. */
  path: string
  platform?: string | undefined
  /** The test commands that CI must run. With none, any test runner will do. */
  commands: string[]
  /** The commands that were seen to pass, if they differ. CI must run at least the same tests. */
  localCommands?: string[] | undefined
  /** The project lies below the root of its repository. */
  nested?: boolean | undefined
}

export interface PipelineFinding extends Place {
  code: string
  message: string
}

export interface PipelineProof extends Place {
  command: string
  job: string
  note: string | null
}

export interface PipelineCheck {
  platform: string
  proven: boolean
  proofs: PipelineProof[]
  findings: PipelineFinding[]
}

type Resolved = { step: Step; command: ResolvedCommand }
/** What CI must run. Without `test`, any test runner will do. */
type Claim = { label: string; command: string; test?: Invocation }

const YAML_READERS = {
  'github-actions': readGithub,
  'gitlab-ci': readGitlab,
  'azure-devops': readAzure,
  'circle-ci': readCircleci,
  harness: readHarness,
}

/** Checks that a job that can be reached runs each test command, in the right folder, and fails when it does. */
export function checkPipeline(request: PipelineRequest): PipelineCheck {
  const top = { file: posix.normalize(request.path), line: 1 }
  const platform = request.platform ?? guessPlatform(top.file)
  const results = examine(request, platform, top)
  const findings = results.filter((result) => 'code' in result)
  return { platform, proven: findings.length === 0, proofs: results.filter((result) => 'job' in result), findings }
}

export function formatFinding({ file, line, message }: PipelineFinding): string {
  return `${file}:${line}: ${message}`
}

function examine(request: PipelineRequest, name: string, top: Place): (PipelineProof | PipelineFinding)[] {
  const { files, commands, localCommands = commands } = request
  const platform = PLATFORMS.find((known) => known === name)
  if (!platform)
    return [
      finding('PIPELINE_PLATFORM', top, `Pipelines for ${name} cannot be checked; use one of ${PLATFORMS.join(', ')}.`),
    ]
  const location = LOCATIONS[platform]
  if (location && (request.nested || !location.pattern.test(top.file))) {
    return [
      finding(
        'PIPELINE_LOCATION',
        top,
        `${platform} would not find this file: it reads ${location.name} at the root of the repository.`,
      ),
    ]
  }
  let steps: Resolved[]
  try {
    const distinct = new Map(readSteps(platform, new Sources(files), top).map((step) => [JSON.stringify(step), step]))
    steps = [...distinct.values()].map((step) => ({ step, command: resolveCommand(step.script, { ...step, files }) }))
  } catch (error) {
    if (!(error instanceof TeaError)) throw error
    return [finding(error.code, { file: error.file ?? top.file, line: error.line ?? 1 }, error.message)]
  }
  if (commands.length === 0) return [prove({ label: 'a test runner', command: 'a test runner' }, steps, top)]

  const testsOf = (command: string) => resolveCommand(command, { files }).invocations.filter(isTest)
  const local = localCommands.flatMap(testsOf)
  const wanted = commands.map((command) => ({
    command,
    tests: testsOf(command).filter((test) => test.kind === 'runner' || local.some((other) => isSame(test, other))),
  }))
  const inCi = wanted.flatMap(({ tests }) => tests)
  const untied = local.filter((test) => !inCi.some((other) => covers(other, test)))
  const proveCommand = ({ command, tests }: (typeof wanted)[number]) =>
    tests.length === 0
      ? finding('PIPELINE_NOT_A_TEST', top, `\`${command}\` starts no known test runner, so running it proves nothing.`)
      : tests.map((test) => prove({ label: `\`${command}\``, command, test }, steps, top))
  return [
    ...wanted.flatMap(proveCommand),
    ...untied.map((test) =>
      finding('PIPELINE_NOT_RUN', top, `No CI test command runs ${describe(test)}, as the local commands do.`),
    ),
  ]
}

function readSteps(platform: Platform, sources: Sources, top: Place): Step[] {
  return platform === 'jenkins'
    ? readJenkins(top.file, sources.text(top.file, top))
    : YAML_READERS[platform](sources, sources.yaml(top.file, top))
}

/** A step that proves the tests, or else the nearest miss. */
function prove({ label, command, test }: Claim, steps: Resolved[], top: Place): PipelineProof | PipelineFinding {
  const matches = (other: Invocation) => (test ? isSame(test, other) : namesTests(other))
  const resembles = (other: Invocation) => test !== undefined && isSimilar(test, other)
  let miss: PipelineFinding | undefined
  let near: PipelineFinding | undefined
  for (const { step, command: resolved } of steps) {
    const placeOf = ({ line }: Invocation) => step.places[line - 1] ?? step.places[0] ?? top
    const found = resolved.invocations.find(matches)
    const similar = resolved.invocations.find(resembles)
    const [problem] = resolved.problems
    const start = `Job ${step.job} has ${label}, but`
    if (!found)
      near ??=
        similar &&
        finding(
          'PIPELINE_OTHER_TESTS',
          placeOf(similar),
          `Job ${step.job} runs ${describe(similar)}, which is not what ${label} runs.`,
        )
    else if (step.obstacle) miss ??= finding('PIPELINE_NO_GATE', step.obstacle, `${start} ${step.obstacle.reason}.`)
    else if (problem) miss ??= finding('PIPELINE_MALFORMED', placeOf(found), problem)
    else if (!resolved.failsWith(matches)) {
      miss ??= finding(
        'PIPELINE_NO_GATE',
        placeOf(found),
        `${start} the script can succeed ${found.conditional ? 'without running the tests' : 'when the tests fail'}.`,
      )
    } else {
      const { file, line } = placeOf(found)
      const note =
        found.kind === 'runner' && found.selection.shard
          ? 'The tests are sharded; that every shard runs is not checked.'
          : null
      return { command, job: step.job, file, line, note }
    }
  }
  return miss ?? near ?? finding('PIPELINE_NOT_RUN', top, `No job runs ${label}.`)
}

function isTest(invocation: Invocation): boolean {
  return invocation.kind === 'runner' ? !invocation.selection.idle : ['opaque', 'unread'].includes(invocation.kind)
}

/** With no command to compare it to, a task that cannot be read counts only if its name says that it runs tests. */
function namesTests(invocation: Invocation): boolean {
  return (
    isTest(invocation) &&
    (invocation.kind === 'runner' || /\b(tox|nox|(py)?tests?|gotestsum|spec)\b/.test(invocation.argv.join(' ')))
  )
}

function isSimilar(test: Invocation, other: Invocation): boolean {
  return test.kind === 'runner'
    ? other.kind === 'runner' && other.runner === test.runner
    : other.argv[0] === test.argv[0]
}

function isSame(test: Invocation, other: Invocation): boolean {
  const choice = (each: Invocation) => JSON.stringify(each.kind === 'runner' ? each.selection.choice : each.argv)
  return (
    isTest(other) &&
    isSimilar(test, other) &&
    test.folder !== null &&
    test.folder === other.folder &&
    test.container === other.container &&
    choice(test) === choice(other)
  )
}

/** A CI command is never run here, so it may leave out a local command's filters, but have none of its own. */
function covers(inCi: Invocation, local: Invocation): boolean {
  if (!isSimilar(local, inCi) || local.folder !== inCi.folder) return false
  if (inCi.kind !== 'runner' || local.kind !== 'runner') return true
  return inCi.selection.choice.length === 0 || isDeepStrictEqual(inCi.selection.choice, local.selection.choice)
}

function describe({ argv, folder, container }: Invocation): string {
  const place = folder === null ? 'an unknown folder' : folder || 'the project root'
  return `\`${argv.map((word) => (isKnown(word) ? word : '…')).join(' ')}\` in ${container ? 'a container' : place}`
}

function finding(code: string, { file, line }: Place, message: string): PipelineFinding {
  return { code, message, file, line }
}
