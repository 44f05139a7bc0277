import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { type Bench, emptyNode, peakMiB, race, run, tea } from '../measure.ts'

const FILES_PER_FOLDER = 20
/** One folder of this many holds tests that only the set-up reads, so that the test command stays short. */
const FOLDERS_PER_TEST_FOLDER = 10
const CREATE = tea('framework', '--agent', 'builtin', '--scope', 'both')
const VALIDATE = [...CREATE, '--operation', 'validate', '--input', 'tests', '--input', '.github/workflows']

/** `--files=A,B,…` chooses the sizes. */
export default function framework(bench: Bench): void {
  const sizes = (bench.options.files ?? '20,4000,40000').split(',').map(Number)
  let smaller: Figures | undefined
  for (const fileCount of sizes) {
    const figures = measure(bench, fileCount)
    report(bench, figures, smaller)
    smaller = figures
  }
}

type Figures = ReturnType<typeof measure>

function measure(bench: Bench, fileCount: number) {
  const root = join(bench.scratch, `project-${fileCount}`)
  makeProject(root, fileCount)
  const remove = (...paths: string[]) => {
    for (const path of paths) rmSync(join(root, path), { recursive: true, force: true })
  }
  const forget = () => remove('.github', '_bmad-output', '.git/tea-store')
  // Each of these exits 0 only if the set-up is complete, or the replay matches.
  const running = (command: string[]) => ({ run: () => run(root, command) })
  const times = race(bench.rounds, {
    first: { prepare: forget, ...running(CREATE) },
    again: { prepare: () => remove('.github', '_bmad-output'), ...running(CREATE) },
    replay: running(tea('replay', 'latest')),
    validate: running([...VALIDATE, '--fail-on', 'warn']),
    tests: running(['npm', 'test']),
    node: emptyNode,
  })
  forget()
  return { ...times, fileCount, peakMiB: peakMiB(bench, root, CREATE) }
}

function report(bench: Bench, figures: Figures, smaller: Figures | undefined): void {
  const size = `${figures.fileCount.toLocaleString('en')} files`
  const growth = (read: (each: Figures) => number) =>
    smaller
      ? `${(read(figures) / read(smaller)).toFixed(1)}× for ${figures.fileCount / smaller.fileCount}× the files`
      : []
  const time = (work: string, name: 'first' | 'again' | 'replay' | 'validate') => {
    const runsTests = name === 'first' || name === 'again'
    const ownMs = (each: Figures) => each[name] - (runsTests ? each.tests : 0)
    const tests = runsTests ? `, of which npm test ${figures.tests.toFixed(0)} ms` : ''
    bench.report(
      `${work}, ${size}`,
      `${figures[name].toFixed(0)} ms${tests}, empty Node ${figures.node.toFixed(0)} ms`,
      [`own time ${(ownMs(figures) / figures.node).toFixed(1)}× empty Node`, growth(ownMs)].flat().join(', '),
    )
  }
  time('Create with an empty store', 'first')
  time('Create again', 'again')
  time('Replay of that Create', 'replay')
  time('Validate of the tests and the pipeline', 'validate')
  bench.report(`Peak memory of a Create, ${size}`, `${figures.peakMiB} MiB`, String(growth((each) => each.peakMiB)))
}

function makeProject(root: string, fileCount: number): void {
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), text)
  }
  write('package.json', '{"type": "module", "scripts": {"test": "node --test tests/smoke.test.js"}}\n')
  write('tests/smoke.test.js', testsOf(0, '../src/part-0'))
  for (let number = 0; number < fileCount - 2; number++) {
    const folder = Math.floor(number / FILES_PER_FOLDER)
    if (folder % FOLDERS_PER_TEST_FOLDER < FOLDERS_PER_TEST_FOLDER - 1) {
      write(`src/part-${folder}/module-${number}.js`, moduleOf(number))
    } else {
      const tested = testsOf(number - FILES_PER_FOLDER, `../../src/part-${folder - 1}`)
      write(`tests/part-${folder}/module-${number}.test.js`, tested)
    }
  }
  run(root, ['git', 'init', '-q'])
  run(root, ['git', 'add', '-A'])
}

function moduleOf(number: number): string {
  const routine = (rule: number) =>
    `export function price${rule}(count, each) {\n  if (count < 0) throw new RangeError('Module ${number} takes no debt.')\n  return count * each + ${rule}\n}\n`
  return Array.from({ length: 20 }, (_, rule) => routine(rule)).join('\n')
}

function testsOf(number: number, folder: string): string {
  const test = (rule: number) =>
    `test('adds ${rule}', () => {\n  assert.equal(subject.price${rule}(2, 3), ${6 + rule})\n})\n`
  const header = `import assert from 'node:assert'\nimport { test } from 'node:test'\nimport * as subject from '${folder}/module-${number}.js'\n`
  return [header, ...Array.from({ length: 10 }, (_, rule) => test(rule))].join('\n')
}
