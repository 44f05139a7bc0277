import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { TeaError } from '../../../errors.ts'
import { shellArgv, supervise, throwIfInterrupted } from '../../../run/supervisor.ts'
import { readFileIfPresent } from '../../../store/disk-files.ts'
import { testCommands } from '../../../verify/framework/journal.ts'
import { phasesOf } from '../../../verify/framework/request.ts'
import type { Settings } from '../options.ts'
import { statOf } from '../paths.ts'
import { go } from './go.ts'
import { node } from './node.ts'
import { ciCommandOf, planPipeline } from './pipeline.ts'
import { python } from './python.ts'
import { rust } from './rust.ts'
import type { Session } from './session.ts'
import { type FirstTest, isLeftProbe, type Suite, type Survey, unsupported } from './stack.ts'

const STACKS = [node, python, go, rust]
const PROBED_VALUE = /^(\d+) (.{1,300})$/

/** Decides everything first, so that a project that it cannot set up is left as it was. */
export async function planCreate(
  settings: Settings,
  survey: Survey,
  all: string[],
): Promise<(session: Session) => Promise<void>> {
  const { request, previous, agent } = settings
  const phases = phasesOf(request.scope)
  const suites = await planSuites(survey, phases.includes('framework'))
  if (suites.length === 0) {
    return async (session) =>
      session.save({ framework_offer: 'There are no tests to run in CI. Use --scope both to set up both.' })
  }
  const missing = suites.find((suite) => suite.missing)?.missing
  if (missing && !agent.allowNetwork) {
    throw new TeaError('PACKAGES_MISSING', "The project's packages are not installed, so its tests cannot run.", {
      hint: `Run \`${missing}\` first, or pass --allow-network to have that done.`,
      kind: 'environment',
    })
  }
  const pipeline = phases.includes('ci') ? await planPipeline(survey, all, suites, request) : undefined
  const commands = suites.map(({ command }) => command)
  const frozen = request.resume && previous.journal ? testCommands(previous.journal) : null
  if (frozen && !isDeepStrictEqual(frozen, commands))
    throw unsupported('the journal has a contract that is not the one it would choose')
  const testFolders = suites.flatMap((suite) => suite.testFolders).map((folder) => folder || '.')
  const contract = {
    language: suites.map(({ language }) => language).join(', '),
    frameworks: suites.map(({ framework }) => framework),
    install_commands: suites.flatMap(({ install }) => install),
    test_commands: commands,
    config_paths: suites.flatMap(({ configPaths }) => configPaths),
    test_directories: testFolders,
    ...(pipeline && {
      ci_test_commands: suites.map(ciCommandOf),
      ci_platform: pipeline.platform,
      pipeline_target: pipeline.path,
    }),
  }

  return async (session) => {
    const { log } = session.tools
    const written = suites.flatMap(({ firstTest }) => firstTest?.path ?? [])
    if (!frozen) {
      session.save({
        contract,
        phase_targets: session.byPhase((phase) => (phase === 'ci' ? [pipeline?.path] : written)),
        framework_reused: written.length === 0,
      })
    }
    const ignored = suites.flatMap((suite) => suite.ignored)
    if (ignored.length > 0 && (written.length > 0 || missing) && !statOf(survey.project, '.gitignore')) {
      session.write('.gitignore', `${ignored.join('\n')}\n`)
    }
    if (missing) await run(session, missing, {})
    for (const suite of suites) {
      if (suite.firstTest)
        await writeFirstTest(session, suite, suite.firstTest, isLeftProbe(survey.files, suite.firstTest.path))
      log(suite.firstTest ? `Wrote ${suite.firstTest.path}` : `Adopted the ${suite.framework} suite: ${suite.command}`)
    }
    if (pipeline?.content) session.write(pipeline.path, pipeline.content)
    if (pipeline) log(`${pipeline.content ? 'Wrote' : 'Adopted'} ${pipeline.path}`)
    session.complete()
  }
}

/** Every suite that is there, or else a new one in the language that the project has most of. */
async function planSuites(survey: Survey, mayScaffold: boolean): Promise<Suite[]> {
  const { wanted, paths } = survey
  const chosen = STACKS.filter(({ frameworks }) => wanted === 'auto' || frameworks.includes(wanted))
  if (chosen.length === 0) throw unsupported(`test_framework is ${wanted}`)
  const present = chosen
    .filter((stack) => stack.isPresent(survey))
    .map((stack) => ({
      stack,
      size: paths.filter((path) => stack.source.test(path)).length,
      tests: survey.tests.filter(({ file }) => stack.source.test(file)),
    }))
    .sort((a, b) => b.size - a.size)
  const withTests = present.filter(({ tests }) => tests.length > 0)
  if (withTests.length > 0) return Promise.all(withTests.map(({ stack, tests }) => stack.plan(survey, tests)))
  const [other] = wanted === 'auto' ? survey.tests : []
  if (other) throw unsupported(`it does not know how ${other.file} is run`)
  const [largest] = present
  if (!largest) throw unsupported('the project root has no package.json, Python module, go.mod or Cargo.toml')
  return mayScaffold ? [await largest.stack.plan(survey, [])] : []
}

/** Runs a probe in the test's place, to learn what the function returns, and then pins that. */
async function writeFirstTest(session: Session, suite: Suite, test: FirstTest, isOwn: boolean): Promise<void> {
  const { root, store } = session.settings.place.project
  const scratch = mkdtempSync(join(tmpdir(), 'tea-probe-'))
  session.write(test.path, test.probe, { isOwn })
  let content: string | undefined
  try {
    const env = { TEA_PROBE: `${scratch}/value`, CARGO_TARGET_DIR: `${scratch}/target`, PYTHONDONTWRITEBYTECODE: '1' }
    const said = await run(session, suite.command, env)
    const [, index, value] = PROBED_VALUE.exec(String(readFileIfPresent(store.host.disk, env.TEA_PROBE))) ?? []
    content = value === undefined ? test.fallback : test.pinned(Number(index), value)
    if (content !== undefined) return session.write(test.path, content, { isOwn: true })
    throw new TeaError('FIRST_TEST_FAILED', `\`${suite.command}\` could not run a first test: ${said}`, {
      hint: 'Check that the toolchain is installed and the project builds, then resume; or use --agent codex or --agent claude.',
      kind: 'environment',
    })
  } finally {
    if (content === undefined) rmSync(join(root, test.path), { force: true })
    rmSync(scratch, { recursive: true, force: true })
  }
}

/** Returns the end of what it printed. */
async function run({ settings, tools }: Session, command: string, added: Record<string, string>): Promise<string> {
  const { root, env } = settings.place.project
  const { timeoutMs } = settings.agent
  const result = await supervise({
    argv: shellArgv(command, env),
    cwd: root,
    env: { ...env, NODE_TEST_CONTEXT: undefined, ...added },
    masker: tools.masker,
    timeoutMs,
  })
  throwIfInterrupted(result)
  const said = (result.tail.stderr.trim() || result.tail.stdout.trim()).slice(-400)
  tools.log(`$ ${command}\n${said}`)
  return said
}
