import { appendFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { type Bench, emptyNode, race, run, tea } from '../measure.ts'

const CRITERIA_PER_STORY = 10
const TESTS_PER_FILE = 20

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
  wholeProject(bench)
  rerunOfEpic(bench)
}

function wholeProject(bench: Bench): void {
  const root = join(bench.scratch, 'project')
  for (const number of range(100)) {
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
    }
  }
  run(root, ['git', 'init', '-q'])
  const traceAll = () => {
    const { coverage } = JSON.parse(run(root, tea('trace', '--agent', 'builtin')))
    if (coverage.covered !== 1000) throw new Error(`Expected 1,000 covered criteria, found ${coverage.covered}.`)
  }
  const forget = () => {
    for (const path of ['.git/tea-store', '_bmad-output', '.tea-runs'])
      rmSync(join(root, path), { recursive: true, force: true })
  }
  const times = race(bench.rounds, {
    first: { prepare: forget, run: traceAll },
    again: { prepare: () => appendFileSync(join(root, 'tests/module-7/part-1.test.js'), '\n'), run: traceAll },
    node: emptyNode,
  })
  const report = (work: string, ms: number) =>
    bench.report(
      work,
      `${ms.toFixed(0)} ms, empty Node ${times.node.toFixed(0)} ms`,
      `${(ms / times.node).toFixed(1)}× empty Node`,
    )
  report('First trace of 1,000 criteria and 10,000 tests', times.first)
  report('The same after one test file changed', times.again)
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
