// Runs the test files under the given files and folders; by default, all but the suites that need more than Node and git.
import { spawnSync } from 'node:child_process'
import { readdirSync, statSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'

const flags = process.argv.slice(2).filter((word) => word.startsWith('-'))
const named = process.argv.slice(2).filter((word) => !word.startsWith('-'))
const roots =
  named.length > 0
    ? named
    : readdirSync('test')
        .filter((name) => !['suites', 'fixtures'].includes(name))
        .map((name) => join('test', name))
const files = roots
  .flatMap((root) =>
    statSync(root).isFile()
      ? [root]
      : readdirSync(root, { recursive: true, encoding: 'utf8' }).map((path) => join(root, path)),
  )
  .filter((path) => path.endsWith('.test.ts'))
if (files.length === 0) throw new Error(`No test files in ${roots.join(', ')}`)

const options = [
  '--import',
  'tsx',
  '--test',
  '--test-reporter=spec',
  `--test-concurrency=${availableParallelism()}`,
  ...flags,
]
// Node reads extra certificates at every start, which would slow each of the many processes that the tests run.
const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env
process.exitCode = spawnSync(process.execPath, [...options, ...files], { stdio: 'inherit', env }).status ?? 1
