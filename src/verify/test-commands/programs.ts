import {
  type Call,
  type Expansion,
  isKnown,
  optionValues,
  programName,
  projectPath,
  quote,
  readText,
  resolvePath,
  type Script,
  splitOptions,
  wordSet,
} from './call.ts'
import type { ProjectFiles } from './files.ts'
import { expandMake } from './makefile.ts'
import { expandPackageCommand } from './package-scripts.ts'
import { expandTasks } from './tasks/tasks.ts'

const SHELL = /^(ba|da|z|k|a)?sh$/
/** Launchers that a tool writes, and that only start the program of their name. */
const INSTALLED_SCRIPT = /\/mvnw(\.cmd)?$|\.(py|bat|cmd)$|(^|\/)(node_modules|vendor|\.?venv)\//
const CONCURRENTLY_VALUED = wordSet('-n --names -c --prefix-colors -p --prefix -s --success -m --max-processes')

/** The shell text that a program runs for its caller. Undefined if it runs none that is known of. */
export function expandProgram(call: Call, files: ProjectFiles | undefined): Expansion | undefined {
  const [program = '', ...args] = call.argv
  const name = programName(program)
  const inline = (text: string): Script => ({ text, cwd: call.cwd, env: call.env })
  if (SHELL.test(name)) return expandShell(call, args, files)
  if (name === 'make' || name === 'gmake') return expandMake(call, files)
  const tasks = expandTasks(call, files)
  if (tasks) return tasks
  if (name === 'cross-env-shell') return [inline(args.join(' '))]
  const asScript = (text: string) => inline(/^[\w:-]+$/.test(text) ? quote(['npm', 'run', text]) : text)
  if (['start-server-and-test', 'start-test', 'server-test'].includes(name))
    return [asScript(args.length > 2 ? (args.at(-1) as string) : 'test')]
  if (name === 'concurrently') {
    const parsed = splitOptions(args, CONCURRENTLY_VALUED)
    const optional = optionValues(parsed, '-s', '--success').some((rule) => rule !== 'all')
    return parsed.operands.map((text) => ({
      ...inline(text.replace(/^(npm|pnpm|yarn):(\S+)/, "run-s '$2'")),
      optional,
    }))
  }
  const scripts = expandPackageCommand(call, files)
  if (scripts || !program.includes('/')) return scripts
  if (!files) return /\.(ba)?sh$/.test(name) || !name.includes('.') ? 'opaque' : undefined
  return expandExecutable(call, files)
}

/** Whether a call starts a shell script of the project, which may bear a runner's name and do something else. */
export function isOwnScript(call: Call, files: ProjectFiles | undefined): boolean {
  const [program = ''] = call.argv
  if (!files || !program.includes('/') || INSTALLED_SCRIPT.test(program)) return false
  return expandExecutable(call, files) !== undefined
}

function expandExecutable(call: Call, files: ProjectFiles): Expansion | undefined {
  const file = projectPath(resolvePath(call.cwd, call.argv[0] as string))
  const bytes = file ? files.read(file) : undefined
  if (!bytes) return undefined
  const head = new TextDecoder().decode(bytes.subarray(0, 256))
  if (!head.startsWith('#!')) return head.includes('\0') ? undefined : expandShell(call, call.argv, files)
  const words = (head.slice(2).split('\n')[0] as string).trim().split(/\s+/)
  const at = words.findIndex((word) => SHELL.test(programName(word)))
  return at < 0 ? undefined : expandShell(call, [...words.slice(at + 1), ...call.argv], files)
}

function expandShell(call: Call, args: string[], files: ProjectFiles | undefined): Expansion {
  const { flags, operands } = readShellFlags(args)
  if (flags.has('n')) return []
  const base = {
    cwd: call.cwd,
    env: call.env,
    errexit: flags.has('e') || flags.has('errexit'),
    pipefail: flags.has('pipefail'),
  }
  const [first = '', ...rest] = operands
  if (flags.has('c')) return isKnown(first.slice(0, 1)) ? [{ ...base, text: first, argv: rest }] : []
  if (!files) return 'opaque'
  const source = readText(files, resolvePath(call.cwd, first))
  return source ? [{ ...base, ...source, line: 1, argv: operands }] : []
}

/** Reads a shell's own arguments, such as `-euo pipefail`, into letters and option names. */
export function readShellFlags(args: string[]): { flags: Set<string>; operands: string[] } {
  const flags = new Set<string>()
  let at = 0
  for (; args[at]?.startsWith('-'); at++) {
    const word = args[at] as string
    if (word.startsWith('--')) continue
    for (const letter of word.slice(1)) flags.add(letter === 'o' ? (args[++at] ?? '') : letter)
  }
  return { flags, operands: args.slice(at) }
}
