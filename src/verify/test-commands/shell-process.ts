import type { Script as ParsedScript, Function as ShellFunction } from 'unbash'
import type { Call, Script } from './call.ts'
import type { ProjectFiles } from './files.ts'

/** The world around one imagined run of a script. */
export interface World {
  files: ProjectFiles | undefined
  parse(text: string, file?: string): ParsedScript
  /** Starts a program and returns its status, or undefined if it could go either way. */
  start(call: Call, position: number, tested: boolean): number | undefined
  /** Settles a condition that only a real run could; the same question gets the same answer. */
  choose(question: string): boolean
  /** Counts work, and throws past the limit. */
  step(): void
}

/** What a subshell copies. */
export interface ShellState {
  cwd: string
  folders: string[]
  variables: Map<string, string>
  arrays: Map<string, string[]>
  exported: Set<string>
  functions: Map<string, ShellFunction>
  aliases: Set<string>
  traps: Map<string, string>
  allexport: boolean
  errexit: boolean
  pipefail: boolean
  status: number
}

/** Unwinds the interpreter for `exit`, `return`, `break` and `continue`. */
export class Jump {
  constructor(
    readonly kind: 'exit' | 'return' | 'break' | 'continue',
    readonly status: number,
  ) {}
}

const JUMPS: Jump['kind'][] = ['exit', 'return', 'break', 'continue']

export function catchJump(kinds: Jump['kind'][], body: () => number): number {
  try {
    return body()
  } catch (thrown) {
    if (thrown instanceof Jump && kinds.includes(thrown.kind)) return thrown.status
    throw thrown
  }
}

/** The state of an imagined shell, and what a status does to it through subshells, `set -e` and traps. */
export class ShellProcess {
  state: ShellState
  /** Inside a condition, where `set -e` does not apply. */
  isTested = false
  /** What has been printed, as far as a command substitution needs to know. */
  printed = ''

  constructor(
    script: Script,
    readonly world: World,
    readonly runTrap: (action: string) => number,
  ) {
    const [name = 'sh', ...args] = script.argv ?? []
    this.state = {
      cwd: script.cwd,
      folders: [],
      variables: new Map(Object.entries({ ...script.env, 0: name, BASH_SOURCE: name })),
      arrays: new Map([['@', args]]),
      exported: new Set(Object.keys(script.env)),
      functions: new Map(),
      aliases: new Set(),
      traps: new Map(),
      allexport: false,
      errexit: script.errexit ?? false,
      pipefail: script.pipefail ?? false,
      status: 0,
    }
  }

  get place() {
    return { cwd: this.state.cwd, files: this.world.files }
  }

  subshell(body: () => number): number {
    const outer = this.state
    this.state = {
      ...outer,
      folders: [...outer.folders],
      variables: new Map(outer.variables),
      arrays: new Map(outer.arrays),
      exported: new Set(outer.exported),
      functions: new Map(outer.functions),
      aliases: new Set(outer.aliases),
      traps: new Map(),
    }
    const status = catchJump(JUMPS, body)
    const final = catchJump(JUMPS, () => this.#trap('EXIT', status))
    this.state = outer
    return final
  }

  /** Applies `set -e` and the `ERR` trap to a command's status. */
  check(status: number): number {
    if (status === 0 || this.isTested) return status
    this.#trap('ERR', status)
    if (this.state.errexit) throw new Jump('exit', status)
    return status
  }

  /** Runs `body` as a condition. */
  test(body: () => number): number {
    const outer = this.isTested
    this.isTested = true
    try {
      return body()
    } finally {
      this.isTested = outer
    }
  }

  /** An open question outside a condition is taken to succeed, as any other command is. */
  settle(truth: boolean | undefined, position: number): number {
    return (truth ?? (!this.isTested || this.world.choose(String(position)))) ? 0 : 1
  }

  #trap(signal: string, status: number): number {
    const action = this.state.traps.get(signal)
    this.state.status = status
    if (action) this.test(() => this.runTrap(action))
    return status
  }
}
