import { appendFileSync, cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { type Bench, emptyNode, peakMiB, race, run, tea } from '../measure.ts'

const CRITERIA_PER_STORY = 10
const TESTS_PER_FILE = 20
const TRACE = tea('trace', '--agent', 'builtin')
const READS = ['status', 'show', 'diff', 'why'] as const

/** Answers every criterion it is asked about with the test that carries its number. */
const AGENT = `
const fs = require('node:fs')
const { criteria, outputs } = JSON.parse(fs.readFileSync(process.env.TEA_REQUEST, 'utf8'))
const answer = ({ id, text }) => {
  const [, story, rule] = /module (\\d+) keeps rule (\\d+)/.exec(text)
  return { id, coverage: 'FULL', tests: [{ file: 'tests/module-' + story + '.test.js', title: 'keeps rule ' + rule }] }
}
fs.writeFileSync(outputs.mapping, JSON.stringify({ schemaVersion: 1, criteria: criteria.map(answer) }))
`

export default function trace(bench: Bench): void {
  const usual = wholeProject(bench, 100)
  const large = wholeProject(bench, 1000)
  reportUsual(bench, usual)
  reportGrowth(bench, usual, large)
  smallProject(bench)
  rerunOfEpic(bench)
}

type Figures = ReturnType<typeof wholeProject>

function wholeProject(bench: Bench, storyCount: number) {
  const root = join(bench.scratch, `project-${storyCount}`)
  const suites: string[] = []
  for (const number of range(storyCount)) {
    const story = `${Math.ceil(number / 10)}.${((number - 1) % 10) + 1}`
    write(
      root,
      `docs/stories/${story}.story.md`,
      `# Story ${story}: Module ${number}\n\n## Acceptance Criteria\n\n${criteriaOf(number)}`,
    )
    for (const part of range(5)) {
      const titles = range(TESTS_PER_FILE).map(
        (rule) => `AC-${((rule - 1) % CRITERIA_PER_STORY) + 1} keeps rule ${rule}, case ${part}`,
      )
      write(root, `tests/module-${number}/part-${part}.test.js`, testsOf(`Story ${story}`, titles))
      const cases = titles.map((title) => `<testcase name="${title}" classname="test"/>\n`)
      suites.push(`<testsuite name="Story ${story}">${cases.join('')}</testsuite>`)
    }
  }
  run(root, ['git', 'init', '-q'])
  const expected = storyCount * CRITERIA_PER_STORY
  const traceAll = () => {
    const { covered } = JSON.parse(run(root, TRACE)).coverage
    if (covered !== expected) throw new Error(`Expected ${expected} covered criteria, found ${covered}.`)
  }
  const edit = () => appendFileSync(join(root, 'tests/module-7/part-1.test.js'), '\n')
  const rounds = storyCount > 100 ? 1 : bench.rounds
  const times = race(rounds, {
    first: { prepare: () => forget(root), run: traceAll },
    again: { prepare: edit, run: traceAll },
    ...readsOf(root, '7.1-AC-1'),
    node: emptyNode,
  })
  forget(root)
  const peak = peakMiB(bench, root, TRACE)
  write(bench.scratch, 'junit.xml', `<testsuites>${suites.join('')}</testsuites>`)
  run(root, tea('run', '--junit', 'junit.xml', '--', 'cp', join(bench.scratch, 'junit.xml'), '.'))
  return { ...times, ...race(rounds, { withResults: { run: traceAll } }), peakMiB: peak }
}

function reportUsual(bench: Bench, times: Figures): void {
  reportAgainstNode(bench, 'First trace of 1,000 criteria and 10,000 tests', times.first, times.node)
  reportAgainstNode(bench, 'The same after one test file changed', times.again, times.node)
  for (const verb of READS) reportAgainstNode(bench, `${verb} of that trace`, times[verb], times.node)
  reportAgainstNode(bench, 'A trace with a recorded result for each test', times.withResults, times.node)
}

function reportGrowth(bench: Bench, usual: Figures, large: Figures): void {
  const report = (work: string, figure: keyof Figures, unit: string) =>
    bench.report(
      `${work}, 10,000 criteria and 100,000 tests`,
      `${large[figure].toFixed(0)} ${unit}, ${usual[figure].toFixed(0)} ${unit} at a tenth of the size`,
      `${(large[figure] / usual[figure]).toFixed(1)}× for 10× the work`,
    )
  report('First trace', 'first', 'ms')
  report('Trace after one edit', 'again', 'ms')
  report('Trace with results', 'withResults', 'ms')
  for (const verb of READS) report(verb, verb, 'ms')
  report('Peak memory of a first trace', 'peakMiB', 'MiB')
}

/** Here loading the program is nearly all of the work. */
function smallProject(bench: Bench): void {
  const root = join(bench.scratch, 'small')
  cpSync(new URL('../../examples/library-loans', import.meta.url), root, { recursive: true })
  run(root, ['git', 'init', '-q'])
  const traceAll = () => run(root, TRACE, [0, 1])
  const times = race(bench.rounds, {
    first: { prepare: () => forget(root), run: traceAll },
    again: { run: traceAll },
    ...readsOf(root, 'AC-1'),
    node: emptyNode,
  })
  reportAgainstNode(bench, 'First trace of the example project', times.first, times.node)
  reportAgainstNode(bench, 'The same again', times.again, times.node)
  for (const verb of READS) reportAgainstNode(bench, `${verb} of that trace`, times[verb], times.node)
}

function readsOf(root: string, criterion: string) {
  const reading = (...args: string[]) => ({ run: () => run(root, tea(...args)) })
  return {
    status: reading('status'),
    show: reading('show', 'latest'),
    diff: reading('diff', 'latest~1', 'latest'),
    why: reading('why', criterion),
  }
}

function forget(root: string): void {
  for (const path of ['.git/tea-store', '_bmad-output', '.tea-runs'])
    rmSync(join(root, path), { recursive: true, force: true })
}

function reportAgainstNode(bench: Bench, work: string, ms: number, nodeMs: number): void {
  bench.report(
    work,
    `${ms.toFixed(0)} ms, empty Node ${nodeMs.toFixed(0)} ms`,
    `${(ms / nodeMs).toFixed(1)}× empty Node`,
  )
}

function rerunOfEpic(bench: Bench): void {
  const root = join(bench.scratch, 'epic')
  const stories = range(5).map(
    (number) => `## Story 4.${number}: Module ${number}\n\n### Acceptance Criteria\n\n${criteriaOf(number)}`,
  )
  write(root, 'epic-4.md', `# Epic 4: Modules\n\n${stories.join('\n')}`)
  for (const number of range(5)) {
    write(
      root,
      `tests/module-${number}.test.js`,
      testsOf(
        `module ${number}`,
        range(CRITERIA_PER_STORY).map((rule) => `keeps rule ${rule}`),
      ),
    )
  }
  write(bench.scratch, 'agent.cjs', AGENT)
  const agent = ['--agent', 'custom', '--agent-cmd', process.execPath, '--agent-arg', join(bench.scratch, 'agent.cjs')]
  const asked = (): number => JSON.parse(run(root, tea('trace', '--target', 'epic-4.md', ...agent))).judgements.asked
  const [first, unchanged] = [asked(), asked()]
  appendFileSync(join(root, 'tests/module-3.test.js'), '\n')
  const edited = asked()
  bench.report(
    'Criteria sent to the agent, of an epic of 50',
    `${first} at first, ${unchanged} with nothing changed, ${edited} after one of five test files changed`,
    `${Math.round((100 * edited) / first)}% of the first run`,
  )
}

const range = (count: number) => Array.from({ length: count }, (_, index) => index + 1)

function criteriaOf(module: number): string {
  const line = (rule: number) =>
    `${rule}. Given a valid order, when it is placed, then module ${module} keeps rule ${rule} and records it.\n`
  return range(CRITERIA_PER_STORY).map(line).join('')
}

function testsOf(suite: string, titles: string[]): string {
  const tests = titles.map(
    (title, index) =>
      `  it('${title}', async () => {\n    const order = await place({ items: [${index}], tenant: 'a' })\n    assert.equal(order.total, ${index})\n  })\n`,
  )
  return `import assert from 'node:assert'\nimport { describe, it } from 'node:test'\nimport { place } from '#orders'\n\ndescribe('${suite}', () => {\n${tests.join('\n')}})\n`
}

function write(root: string, path: string, text: string): void {
  mkdirSync(dirname(join(root, path)), { recursive: true })
  writeFileSync(join(root, path), text)
}
