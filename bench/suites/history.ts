import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { openProject, snapshot } from '../../src/index.ts'
import { type Bench, emptyNode, race, run, tea } from '../measure.ts'

const COMMANDS = [
  ['log', '-n', '20'],
  ['show', 'latest'],
  ['cat', 'latest:input/file-1'],
  ['diff', 'latest~1', 'latest'],
  ['snapshot'],
]

export default async function history(bench: Bench): Promise<void> {
  const runCount = Number(bench.options.runs ?? 10_000)
  const [few, many] = [await projectWith(bench, 10), await projectWith(bench, runCount)]
  for (const args of COMMANDS) {
    const times = race(bench.rounds * 7, {
      many: { run: () => run(many, tea(...args)) },
      few: { run: () => run(few, tea(...args)) },
      node: emptyNode,
    })
    bench.report(
      `\`${args[0]}\` among ${runCount.toLocaleString('en')} runs`,
      `${times.many.toFixed(0)} ms, among 10 runs ${times.few.toFixed(0)} ms, empty Node ${times.node.toFixed(0)} ms`,
      `${(times.many / times.few).toFixed(2)}× the time among 10; ${(times.many / times.node).toFixed(2)}× empty Node`,
    )
  }
}

async function projectWith(bench: Bench, runCount: number): Promise<string> {
  const root = join(bench.scratch, `runs-${runCount}`)
  mkdirSync(root)
  for (let index = 0; index < 20; index++) writeFileSync(join(root, `file-${index}`), `file ${index}\n`)
  const project = await openProject({ projectRoot: root })
  for (let index = 0; index < runCount; index++) {
    writeFileSync(join(root, `file-${index % 20}`), `version ${index}\n`)
    await snapshot(project)
  }
  project.store.close()
  return root
}
