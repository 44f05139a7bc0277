import type { Assignment, Command, Script as ParsedScript, Function as ShellFunction } from 'unbash'
import { predictOutput, runBuiltin } from './builtins.ts'
import { readText, resolvePath, UNKNOWN } from './call.ts'
import { evaluateTest } from './conditions.ts'
import { catchJump, Jump, type ShellProcess } from './shell-process.ts'
import { expandText, expandWord, type Scope } from './words.ts'

const MAX_DEPTH = 32

/** Expands a command's words, and hands it to a function, a builtin or the world. `run` follows nested syntax. */
export class SimpleCommands implements Scope {
  /** The status of each background job, by what `$!` gave for it. */
  readonly background = new Map<string, number>()
  #depth = 0
  /** Where the script's own text led into other text, such as a sourced file. */
  #position: number | undefined
  #here = 0
  #substituted = 0

  constructor(
    readonly shell: ShellProcess,
    readonly run: (node: ParsedScript | ShellFunction['body']) => number,
  ) {}

  execute(node: Command): number {
    this.#substituted = 0
    const argv = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) =>
      word.type === 'Word' ? expandWord(word, this) : [`${word.name}=${this.#value(word)}`],
    )
    const assignments = node.prefix.filter((item) => item.type === 'Assignment')
    const env = Object.fromEntries(assignments.map((item) => [item.name, this.#value(item)]))
    this.#here = this.#position ?? node.pos
    if (argv.length > 0) return this.#dispatch(argv, env)
    const { variables, exported, allexport } = this.shell.state
    for (const [name, value] of Object.entries(env)) {
      variables.set(name, value)
      if (allexport) exported.add(name)
    }
    return this.#substituted
  }

  /** Runs other text in this shell: a sourced file, a trap, or what `eval` is given. */
  include(text: string, file?: string): number {
    const outer = this.#position
    this.#position = this.#here
    try {
      return ++this.#depth > MAX_DEPTH ? 0 : this.run(this.shell.world.parse(text, file))
    } finally {
      this.#depth--
      this.#position = outer
    }
  }

  variable(name: string): string | undefined {
    const { state } = this.shell
    const args = state.arrays.get('@') ?? []
    if (/^[1-9]$/.test(name)) return args[Number(name) - 1] ?? ''
    if (name === '#') return String(args.length)
    return name === '?' ? String(state.status) : name === 'PWD' ? state.cwd : state.variables.get(name)
  }

  array(name: string): string[] | undefined {
    return this.shell.state.arrays.get(name)
  }

  substitute(script: ParsedScript): string {
    const { shell } = this
    const outer = shell.printed
    shell.printed = ''
    this.#substituted = shell.subshell(() => {
      shell.state.errexit = false
      return this.run(script)
    })
    const { printed } = shell
    shell.printed = outer
    return printed
  }

  #value({ name, value, append }: Assignment): string {
    if (value.type === 'Word') return (append ? (this.variable(name) ?? UNKNOWN) : '') + expandText(value, this)
    const elements = value.elements.flatMap((word) => expandWord(word, this))
    this.shell.state.arrays.set(name, [...((append && this.array(name)) || []), ...elements])
    return elements[0] ?? ''
  }

  #dispatch(argv: string[], assigned: Record<string, string>): number {
    const { shell } = this
    const { state, world } = shell
    const [name = '', ...args] = argv
    // Some shells expand an alias in a script and some do not, so nothing can be said of what it starts.
    if (state.aliases.has(name)) return this.#dispatch([UNKNOWN, ...args], assigned)
    const defined = state.functions.get(name)
    if (defined) return this.#enter(args, () => this.run(defined.body))
    if (name === 'exec' && args.length > 0) {
      const status = this.#dispatch(args, assigned)
      state.traps.clear()
      throw new Jump('exit', status)
    }
    if ((name === 'command' || name === 'builtin') && !args[0]?.startsWith('-')) return this.#dispatch(args, assigned)
    if (name === 'eval') return this.include(args.join(' '))
    if (name === 'source' || name === '.') {
      const source = world.files && readText(world.files, resolvePath(state.cwd, args[0] ?? ''))
      return source ? this.#enter(this.array('@') ?? [], () => this.include(source.text, source.file)) : 0
    }
    if (name === 'wait' && args.length > 0) return this.background.get(args.at(-1) as string) ?? 0
    if (name === 'test' || name === '[')
      return shell.settle(evaluateTest(name === '[' ? args.slice(0, -1) : args, shell.place), this.#here)
    const status = runBuiltin(argv, state)
    if (status !== undefined) return status
    shell.printed += predictOutput(argv, state.cwd)
    const inherited = [...state.exported].map((variable) => [variable, state.variables.get(variable) ?? UNKNOWN])
    const call = { argv, cwd: state.cwd, env: { ...Object.fromEntries(inherited), ...assigned } }
    return world.start(call, this.#here, shell.isTested) ?? shell.settle(undefined, this.#here)
  }

  /** Runs a function's body or a sourced file. */
  #enter(args: string[], body: () => number): number {
    const { arrays } = this.shell.state
    const outer = arrays.get('@') ?? []
    arrays.set('@', args)
    try {
      return ++this.#depth > MAX_DEPTH ? 0 : catchJump(['return'], body)
    } finally {
      this.#depth--
      arrays.set('@', outer)
    }
  }
}
