import { posix } from 'node:path'
import { ROOT, resolvePath, UNKNOWN, wordSet } from './call.ts'
import { Jump, type ShellState } from './shell-process.ts'

const SUCCEEDING = wordSet(': true wait umask ulimit shopt hash')

/** Runs a builtin that only changes the shell's state. Undefined for any other command. */
export function runBuiltin([name = '', ...args]: string[], state: ShellState): number | undefined {
  const operands = args.filter((word) => !/^-./.test(word))
  switch (name) {
    case 'false':
      return 1
    case 'exit':
    case 'return':
      // A status that cannot be known may well be 0.
      throw new Jump(name, args[0] === undefined ? state.status : (Number(args[0]) || 0) & 255)
    case 'break':
    case 'continue':
      throw new Jump(name, 0)
    case 'cd':
    case 'pushd':
      if (name === 'pushd') state.folders.push(state.cwd)
      return changeFolder(
        state,
        operands[0] === '-' ? (state.variables.get('OLDPWD') ?? UNKNOWN) : (operands[0] ?? '~'),
      )
    case 'popd':
      return changeFolder(state, state.folders.pop() ?? state.cwd)
    case 'set':
      return setOptions(args, state)
    case 'shift':
      state.arrays.set('@', (state.arrays.get('@') ?? []).slice(Number(args[0] ?? 1)))
      return 0
    case 'trap': {
      const [action = '', ...signals] = args.slice(args[0] === '--' ? 1 : 0)
      for (const signal of signals)
        state.traps.set(signal === '0' ? 'EXIT' : signal.toUpperCase(), action === '-' ? '' : action)
      return 0
    }
    case 'alias':
      for (const operand of operands) state.aliases.add(operand.split('=')[0] ?? '')
      return 0
    case 'read':
    case 'unset':
      for (const variable of operands) state.variables.set(variable, name === 'read' ? UNKNOWN : '')
      return name === 'read' ? undefined : 0
    case 'export':
    case 'local':
    case 'readonly':
    case 'declare':
    case 'typeset':
      for (const operand of operands) {
        const [variable = '', value] = operand.split(/=(.*)/s)
        if (value !== undefined) state.variables.set(variable, value)
        if (name === 'export' || state.allexport || args.some((word) => /^-\w*x/.test(word)))
          state.exported.add(variable)
      }
      return 0
    default:
      return SUCCEEDING.has(name) ? 0 : undefined
  }
}

/** What a command prints, for those that scripts use to find their own folder. */
export function predictOutput([name, ...args]: string[], cwd: string): string {
  const last = args.at(-1) ?? ''
  if (name === 'pwd') return cwd
  if (name === 'echo') return args.join(' ')
  if (name === 'dirname') return last.startsWith(UNKNOWN) ? UNKNOWN : posix.dirname(last)
  if (name === 'realpath' || name === 'readlink') return resolvePath(cwd, last)
  return name === 'git' && last === '--show-toplevel' ? ROOT : UNKNOWN
}

function changeFolder(state: ShellState, path: string): number {
  state.variables.set('OLDPWD', state.cwd)
  state.cwd = resolvePath(state.cwd, path)
  return 0
}

function setOptions(args: string[], state: ShellState): number {
  let at = 0
  for (; /^[-+]\w/.test(args[at] ?? ''); at++) {
    const word = args[at] as string
    for (const letter of word.slice(1)) {
      const option = letter === 'o' ? args[++at] : letter
      if (option === 'e' || option === 'errexit') state.errexit = word.startsWith('-')
      if (option === 'a' || option === 'allexport') state.allexport = word.startsWith('-')
      if (option === 'pipefail') state.pipefail = word.startsWith('-')
      if ((option === 'n' || option === 'noexec') && word.startsWith('-')) throw new Jump('exit', 0)
    }
  }
  if (at < args.length) state.arrays.set('@', args.slice(args[at] === '--' ? at + 1 : at))
  return 0
}
