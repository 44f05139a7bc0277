// Makes test/fixtures/format-N: a small store and a signed bundle with every kind of run, and their ends. Run it once for a new format
// version, from an installed copy in a neutral folder, since prompts name the folders they were made in.
import { execFileSync, spawnSync } from 'node:child_process'
import { copyFileSync, cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { FORMAT_VERSION } from '../src/store/store.ts'

const fixture = resolve(`test/fixtures/format-${FORMAT_VERSION}`)
if (existsSync(fixture)) throw new Error(`${fixture} exists, and must never change.`)
const executable = resolve(process.argv[2] ?? 'dist/tea.js')
const outer = mkdtempSync(join(tmpdir(), 'fixture-'))
const cwd = join(outer, 'library-loans')
const env = { PATH: process.env.PATH, HOME: outer }
cpSync('examples/library-loans', cwd, { recursive: true })
execFileSync('git', ['init', '-q'], { cwd, env })

function tea(line: string, expectedStatus = 0): string {
  const { status, stdout, stderr } = spawnSync(process.execPath, [executable, ...line.split(' ')], {
    cwd,
    env,
    encoding: 'utf8',
  })
  if (status !== expectedStatus) throw new Error(`tea ${line}: ${stderr}${stdout}`)
  return stdout
}

function write(path: string, text: string): void {
  mkdirSync(dirname(join(cwd, path)), { recursive: true })
  writeFileSync(join(cwd, path), text)
}

const trace = 'trace --target docs/stories/1.1.story.md --agent'
write('.gitignore', 'node_modules\n')
write('.env.local', 'NAME=withheld\n')
write('mistake.txt', 'purged\n')
tea('snapshot -m purged')
tea('purge latest:input/mistake.txt --reason Example --yes')
rmSync(join(cwd, 'mistake.txt'))
tea('snapshot -m first')
tea('tag first')
tea(`${trace} builtin`, 1)

const test = {
  id: 'add-test',
  kind: 'create-file',
  file: 'tests/loan-limit.test.js',
  content: readFileSync('examples/loan-limit.test.js.txt', 'utf8'),
}
write('plan.json', JSON.stringify({ schemaVersion: 1, operations: [test] }))
tea('tavo change --from-json plan.json')
write(
  '.github/workflows/idle.yml',
  'on: push\njobs:\n  idle:\n    runs-on: ubuntu-latest\n    steps:\n      - run: npm test || true\n',
)
tea('framework --agent builtin --scope ci --operation validate --input .github/workflows/idle.yml')
tea('framework --agent custom --agent-cmd false --scope both --retries 0', 3)
rmSync(join(cwd, '.github'), { recursive: true })
tea('framework --agent builtin --scope both')
const runTests = 'run --junit junit.xml -- node --test --test-reporter=junit --test-reporter-destination=junit.xml'
tea(runTests)

write(
  '../agent.cjs',
  `const fs = require('fs'), { criteria, outputs } = JSON.parse(fs.readFileSync(process.env.TEA_REQUEST, 'utf8'))
  const titled = (file) => [...fs.readFileSync(file, 'utf8').matchAll(/it\\('(.*?AC(\\d).*?)'/g)].map(([, title, n]) => ({ file, title, id: 'AC-' + n }))
  const tests = ['tests/loans.test.js', 'tests/loan-limit.test.js'].flatMap(titled)
  const judge = ({ id }) => ({ id, coverage: 'FULL', rationale: 'Scripted.', tests: tests.filter((test) => test.id === id).map(({ file, title }) => ({ file, title })) })
  fs.writeFileSync(outputs.mapping, JSON.stringify({ schemaVersion: 1, criteria: criteria.map(judge) }))`,
)
tea(`${trace} custom --agent-cmd false --retries 0`, 3)
tea(`${trace} custom --agent-cmd node --agent-arg ../agent.cjs`)

// On other files: a test that fails, a failure that no test accounts for, and a run that is killed.
write('tests/broken.test.js', "import { it } from 'node:test'\nit('is broken', () => Promise.reject('broken'))\n")
tea(runTests, 1)
rmSync(join(cwd, 'tests/broken.test.js'))
write('notes.txt', 'Another tree.\n')
tea('run -- false', 1)
tea(`${trace} builtin`)
const waiting = [executable, 'run', '--', 'node', '-e', 'setTimeout(() => {}, 60_000)']
spawnSync(process.execPath, waiting, { cwd, env, timeout: 3000, killSignal: 'SIGKILL' })
tea('recover')
rmSync(join(cwd, 'notes.txt'))
tea(`${trace} builtin`)

// A stand-in for the framework's own command line, whose builds are recorded.
write('tavo.config.ts', 'export default {}\n')
write('node_modules/@tavojs/cli/package.json', '{"name": "@tavojs/cli", "version": "0.0.0", "bin": {"tavo": "cli.js"}}')
write('node_modules/@tavojs/cli/cli.js', 'console.log("Built.")\n')
tea('tavo build')
write('node_modules/@tavojs/cli/cli.js', 'process.exitCode = 1\n')
tea('tavo build', 1)

const runs: { id: string; kind: string; status: string; outcome: string | null }[] = JSON.parse(tea('log --json')).data
  .runs
const whole = runs.slice(0, -1).map(({ id }) => id)
tea('keygen -o ../key')
for (const id of whole) tea(`attest ${id} --key ../key`)
tea(`export ${whole.join(' ')} -o ../runs.car`)
tea('gc')

for (const name of ['version', 'log', 'packs'])
  cpSync(join(cwd, '.git/tea-store', name), join(fixture, 'store', name), { recursive: true })
for (const name of ['runs.car', 'key.pub']) copyFileSync(join(outer, name), join(fixture, name))
writeFileSync(
  join(fixture, 'runs.json'),
  `${JSON.stringify(
    runs.map(({ id, kind, status, outcome }) => ({ id, kind, status, outcome })),
    null,
    2,
  )}\n`,
)
