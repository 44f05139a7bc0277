import { type Call, type Expansion, programName, quote } from '../call.ts'
import type { ProjectFiles } from '../files.ts'
import { readContainer } from './containers.ts'
import { readJust } from './just.ts'
import { readNx } from './nx.ts'
import { readHatch, readNox, readPixi } from './python-tools.ts'
import { readRake } from './rake.ts'
import type { TaskReader } from './task-file.ts'
import { readTaskfile } from './taskfile.ts'
import { readTox } from './tox.ts'

const readGotestsum: TaskReader = ({ argv, cwd, env }) => {
  const args = argv.includes('--') ? argv.slice(argv.indexOf('--') + 1) : ['./...']
  return argv.includes('--raw-command') ? 'unread' : [{ text: quote(['go', 'test', ...args]), cwd, env }]
}

const READERS = new Map<string, TaskReader>([
  ['tox', readTox],
  ['nox', readNox],
  ['hatch', readHatch],
  ['pixi', readPixi],
  ['just', readJust],
  ['task', readTaskfile],
  ['rake', readRake],
  ['nx', readNx],
  ['gotestsum', readGotestsum],
  ['gradle', () => 'unread'],
  ['gradlew', () => 'unread'],
  ['docker', readContainer],
  ['docker-compose', readContainer],
  ['podman', readContainer],
])

/** What a task runner or a container runs. Undefined for any other program. */
export function expandTasks(call: Call, files: ProjectFiles | undefined): Expansion | undefined {
  const read = READERS.get(programName(call.argv[0] ?? ''))
  if (!read) return undefined
  if (/^--(help|version)$/.test(call.argv[1] ?? '')) return []
  if (files) return read(call, files)
  return read === readContainer && !call.argv.some((word) => /^(run|exec|up)$/.test(word)) ? [] : 'opaque'
}
