// Walks through the main job in a scratch copy of examples/library-loans. Each step's exit code is checked.
import { spawnSync } from 'node:child_process'
import { copyFileSync, cpSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const fromRoot = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url))
const project = mkdtempSync(join(tmpdir(), 'tea-demo-'))
const { TEA_STORE: _, ...env } = process.env
cpSync(fromRoot('examples/library-loans'), project, { recursive: true })

function step(story: string, command: string, expectedStatus = 0): void {
  console.log(`\n# ${story}\n$ tea ${command}`)
  const args = [fromRoot('dist/tea.js'), ...command.split(' ')]
  const { status } = spawnSync(process.execPath, args, { cwd: project, env, stdio: 'inherit' })
  if (status === expectedStatus) return
  console.error(`That exited ${status}, where ${expectedStatus} was expected.`)
  process.exit(1)
}

const trace = 'trace --agent builtin --target docs/stories/1.1.story.md --trust-declared'
step('A story has four criteria.', 'criteria docs/stories/1.1.story.md')
step('One P0 criterion has no test, so the gate fails.', trace, 1)
copyFileSync(fromRoot('examples/loan-limit.test.js.txt'), join(project, 'tests/loan-limit.test.js'))
step('We add tests/loan-limit.test.js. The published verdict no longer describes the files.', 'status')
step('Now the gate passes.', trace)
step('Both runs are kept.', 'log')
step('What changed, and why the gate moved.', 'diff latest~1 latest')
step('Anyone can derive the verdict again from the stored bytes.', 'replay latest')
step('The earlier reports come back with one ref update.', 'rollback')
step('Every stored byte is intact.', 'fsck')
console.log(`\nThe project, its reports and its store are in ${project}`)
