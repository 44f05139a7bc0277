import { join, posix } from 'node:path'
import * as v from 'valibot'
import { parseJson } from '../../../parse.ts'
import { ancestors } from '../../../store/repository.ts'
import { resolveCommand } from '../../../verify/test-commands/resolve.ts'
import type { Test } from '../../../verify/tests/model.ts'
import { findSubject, type Subject } from './node-subject.ts'
import {
  type FirstTest,
  foldersOf,
  PINNED_NOTE,
  PROBE_NOTE,
  type Stack,
  type Survey,
  unsupported,
  unusedPath,
} from './stack.ts'

const NODE_VERSION = '22'
const table = v.optional(v.record(v.string(), v.unknown()), {})
const ManifestSchema = v.object({
  type: v.optional(v.string()),
  packageManager: v.optional(v.string(), ''),
  scripts: table,
  dependencies: table,
  devDependencies: table,
})

/** In the order in which one is preferred for a first test. */
const RUNNERS = {
  vitest: { package: 'vitest', command: 'npx vitest run' },
  jest: { package: 'jest', command: 'npx jest' },
  playwright: { package: '@playwright/test', command: 'npx playwright test' },
  'node-test': { package: 'node:test', command: 'node --test' },
}
type Runner = keyof typeof RUNNERS
const NAMES = Object.keys(RUNNERS) as Runner[]

export const node: Stack = {
  language: 'javascript',
  source: /\.[cm]?[jt]sx?$/,
  frameworks: [...NAMES, 'node:test', 'node'],
  isPresent: ({ files }) => files.read('package.json') !== undefined,

  plan(survey, tests) {
    const { files, paths, project } = survey
    const manifest = parseJson(ManifestSchema, files.read('package.json') ?? Buffer.of(), 'package.json')
    const has = (name: string) => name in manifest.dependencies || name in manifest.devDependencies
    const manager = managerOf(survey, manifest.packageManager)
    const scripts = Object.keys(manifest.scripts).filter((name) => /^test(:(unit|ci|run|e2e|node))?$/.test(name))
    const scripted = scripts.sort().flatMap((name) => {
      const command = `${manager.name} ${name === 'test' ? name : `run ${name}`}`
      const calls = resolveCommand(command, { files }).invocations.filter((each) => each.kind === 'runner')
      return calls
        .filter(({ selection, args }) => !selection.idle && !args.some((arg) => /^--(watch|ui)/.test(arg)))
        .map(({ runner }) => ({ command, runner }))
    })
    const wanted = survey.wanted.startsWith('node') ? 'node-test' : NAMES.find((name) => name === survey.wanted)
    const declared = NAMES.find((name) => has(RUNNERS[name].package))
    const used = importedRunner(survey, tests)
    const runner = wanted ?? scripted[0]?.runner ?? used ?? declared ?? 'node-test'
    const known = NAMES.find((name) => name === runner)
    const script = scripted.find((each) => each.runner === runner)?.command
    if (!known && !(script && tests.length > 0)) throw unsupported(`it writes no first test for ${runner}`)
    if (tests.length > 0 && !script && !used && !declared)
      throw unsupported(`it cannot tell which runner runs ${tests[0]?.file}`)
    if (known && known !== 'node-test' && !script && !has(RUNNERS[known].package)) {
      throw unsupported(`${RUNNERS[known].package} is not in package.json, which it never edits`)
    }

    const hasTypes = runner === 'node-test' ? has('tsx') : runner !== 'jest' || has('ts-jest')
    const subject = tests.length > 0 ? undefined : findSubject(survey, hasTypes ? /\.[cm]?[jt]s$/ : /\.[cm]?js$/)
    if (tests.length === 0 && !subject)
      throw unsupported('no module exports a function and is safe to load in a first test')
    const isModule = manifest.type === 'module'
    const firstTest = subject && known && firstTestOf(survey, subject, known, isModule)
    const sources = [...tests.map(({ file }) => file), subject?.path ?? '']
    let direct = RUNNERS[known ?? 'node-test'].command
    if (runner === 'node-test' && has('tsx') && sources.some((path) => /ts$/.test(path)))
      direct = 'node --import tsx --test'
    if (runner === 'jest' && isModule) direct = `NODE_OPTIONS=--experimental-vm-modules ${direct}`

    const isInstalled = (name: string) =>
      [...ancestors(project.root)].some((folder) => project.store.host.disk.lstat(join(folder, name)))
    const hasPackages = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0
    const versionFile = ['.nvmrc', '.node-version'].find((name) => paths.includes(name))
    const version = /^v?(\d+(\.\d+)*)\s*$/.exec(survey.text(versionFile ?? ''))?.[1] ?? NODE_VERSION
    return {
      language: 'javascript',
      framework: runner,
      command: script ?? direct,
      configPaths: ['package.json', ...paths.filter((path) => path.startsWith(`${runner}.config.`))],
      testFolders: foldersOf(firstTest ? [{ file: firstTest.path }] : tests),
      firstTest,
      missing:
        runner !== 'node-test' && !isInstalled('node_modules') && !isInstalled('.pnp.cjs')
          ? manager.install
          : undefined,
      ignored: hasPackages ? ['node_modules/', ...(runner === 'playwright' ? ['test-results/'] : [])] : [],
      install: [
        ...(manager.name === 'npm' ? [] : ['corepack enable']),
        ...(hasPackages ? [manager.install] : []),
        ...(scripted.some((each) => each.command === script && each.runner === 'playwright') || runner === 'playwright'
          ? ['npx playwright install --with-deps']
          : []),
      ],
      githubSetup: [
        {
          uses: 'actions/setup-node@v4',
          with: { [versionFile ? 'node-version-file' : 'node-version']: versionFile ?? version },
        },
      ],
      image: `node:${version}`,
    }
  },
}

function managerOf({ paths }: Survey, named: string) {
  if (paths.includes('pnpm-lock.yaml') || named.startsWith('pnpm')) return { name: 'pnpm', install: 'pnpm install' }
  if (paths.includes('yarn.lock') || named.startsWith('yarn')) return { name: 'yarn', install: 'yarn install' }
  const isLocked = paths.includes('package-lock.json') || paths.includes('npm-shrinkwrap.json')
  return { name: 'npm', install: isLocked ? 'npm ci' : 'npm install' }
}

function importedRunner({ text }: Survey, tests: Test[]): Runner | undefined {
  const sources = [...new Set(tests.map(({ file }) => file))].map(text)
  return NAMES.find((name) => sources.some((source) => new RegExp(`['"]${RUNNERS[name].package}['"]`).test(source)))
}

function firstTestOf(survey: Survey, subject: Subject, runner: Runner, isModule: boolean): FirstTest {
  const config = survey.text(survey.paths.find((path) => path.startsWith(`${runner}.config.`)) ?? '')
  const named = /\btestDir:\s*['"]([\w./-]+)['"]/.exec(config)?.[1]
  const folder = named && !named.includes('..') ? posix.normalize(named).replace(/\/$/, '') : 'tests'
  const isTyped = subject.path.endsWith('ts') && runner !== 'node-test'
  const isRequired = runner === 'jest' && !isModule && subject.isCommonJs
  const extension = isTyped ? 'ts' : isModule || runner === 'jest' ? 'js' : 'mjs'
  const stem = posix.parse(subject.path).name.replace(/[^\w-]/g, '-')
  const path = unusedPath(survey, (suffix) =>
    posix.join(folder, `${stem}${suffix}.${runner === 'playwright' ? 'spec' : 'test'}.${extension}`),
  )
  const from = `./${posix.relative(folder, isTyped ? subject.path.replace(/\.ts$/, '.js') : subject.path)}`.replace(
    './..',
    '..',
  )
  const load = (names: string, module: string) =>
    isRequired ? `const ${names} = require(${literal(module)})` : `import ${names} from ${literal(module)}`
  const header = [
    ...(runner === 'node-test' ? [load('assert', 'node:assert/strict'), load('{ test }', 'node:test')] : []),
    ...(runner === 'vitest' || runner === 'playwright' ? [load('{ expect, test }', RUNNERS[runner].package)] : []),
    load(
      subject.isCommonJs ? 'subject' : '* as subject',
      runner === 'jest' && isTyped ? from.replace(/\.js$/, '') : from,
    ),
  ].join('\n')
  const equal = (actual: string, expected: string) =>
    runner === 'node-test' ? `assert.deepEqual(${actual}, ${expected})` : `expect(${actual}).toEqual(${expected})`
  const test = (title: string, lines: string[]) =>
    `${header}\n\ntest(${literal(title)}, async () => {\n${lines.map((line) => `  ${line}\n`).join('')}})\n`
  const probe = test('probe', [
    `for (const [index, call] of [${subject.calls.map((call) => `() => ${call}`).join(', ')}].entries()) {`,
    '  const value = await Promise.resolve().then(call).catch(() => undefined)',
    '  const text = JSON.stringify(value)',
    "  const isPlain = typeof value !== 'object' || /^(Object|Array)$/.test(value?.constructor?.name)",
    '  if (!text || !isPlain || /null|NaN|undefined/.test(text)) continue',
    "  return writeFileSync(process.env.TEA_PROBE, index + ' ' + text)",
    '}',
  ])
  return {
    path,
    probe: `// ${PROBE_NOTE}\n// @ts-nocheck\n${load('{ writeFileSync }', 'node:fs')}\n${probe}`,
    pinned(index, value) {
      const call = subject.calls[index] ?? ''
      return test(`${call.replace(/^subject\.?/, '').replace(/^\(/, `${stem}(`)} keeps its result`, [
        `// ${PINNED_NOTE}`,
        equal(`await ${call}`, value),
      ])
    },
    fallback: test(
      `${subject.path} loads, and exports its functions`,
      subject.exported.slice(0, 10).map((name) => equal(`typeof ${name}`, "'function'")),
    ),
  }
}

function literal(text: string): string {
  return /['\\\n\r]/.test(text) ? JSON.stringify(text) : `'${text}'`
}
