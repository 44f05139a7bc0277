import type {
  AndOr,
  Assignment,
  Case,
  Command,
  CompoundList,
  For,
  Script as ParsedScript,
  Pipeline,
  PipelineNode,
  Statement,
  While,
} from 'unbash'
import { Jump, predictOutput, runBuiltin, type ShellState } from './builtins.ts'
import { type Call, readText, resolvePath, type Script, UNKNOWN } from './call.ts'
import { evaluateExpression, evaluateTest, matchesPattern } from './conditions.ts'
import type { ProjectFiles } from './files.ts'
import { expandText, expandWord, type Scope } from './words.ts'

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

type Node = PipelineNode | AndOr | CompoundList | ParsedScript | Statement
const MAX_DEPTH = 32
const MAX_ROUNDS = 64

/** Follows a script as a POSIX shell would, without running anything, to find its exit status. */
export class Shell implements Scope {
  #state: ShellState
  /** Inside a condition, where `set -e` does not apply. */
  #tested = false
  #printed = ''
  #depth = 0
  /** Where the script's own text led into other text, such as a sourced file. */
  #position: number | undefined
  #here = 0
  #substituted = 0
  readonly #background = new Map<string, number>()

  constructor(
    readonly script: Script,
    readonly world: World,
  ) {
    const [name = 'sh', ...args] = script.argv ?? []
    this.#state = {
      cwd: script.cwd,
      folders: [],
      variables: new Map(Object.entries({ ...script.env, 0: name, BASH_SOURCE: name })),
      arrays: new Map([['@', args]]),
      exported: new Set(Object.keys(script.env)),
      functions: new Map(),
      traps: new Map(),
      errexit: script.errexit ?? false,
      pipefail: script.pipefail ?? false,
      status: 0,
    }
  }

  run(): number {
    return this.#subshell(() => this.#run(this.world.parse(this.script.text, this.script.file)))
  }

  variable(name: string): string | undefined {
    const state = this.#state
    const args = state.arrays.get('@') ?? []
    if (/^[1-9]$/.test(name)) return args[Number(name) - 1] ?? ''
    if (name === '#') return String(args.length)
    return name === '?' ? String(state.status) : name === 'PWD' ? state.cwd : state.variables.get(name)
  }

  array(name: string): string[] | undefined {
    return this.#state.arrays.get(name)
  }

  substitute(script: ParsedScript): string {
    const outer = this.#printed
    this.#printed = ''
    this.#substituted = this.#subshell(() => {
      this.#state.errexit = false
      return this.#run(script)
    })
    const printed = this.#printed
    this.#printed = outer
    return printed
  }

  #run(node: Node): number {
    this.world.step()
    const status = this.#evaluate(node)
    this.#state.status = status
    return status
  }

  #evaluate(node: Node): number {
    switch (node.type) {
      case 'Script':
      case 'CompoundList':
        return node.commands.reduce((_, statement) => this.#run(statement), 0)
      case 'Statement':
        if (!node.background) return this.#run(node.command)
        this.#background.set(
          `%${node.pos}`,
          this.#subshell(() => this.#run(node.command)),
        )
        this.#state.variables.set('!', `%${node.pos}`)
        return 0
      case 'AndOr':
        return this.#andOr(node)
      case 'Pipeline':
        return this.#pipeline(node)
      case 'Command': {
        const status = this.#command(node)
        this.#state.arrays.set('PIPESTATUS', [String(status)])
        return this.#check(status)
      }
      case 'Subshell':
        return this.#check(this.#subshell(() => this.#run(node.body)))
      case 'BraceGroup':
        return this.#run(node.body)
      case 'Redirected':
        return this.#run(node.command)
      case 'If': {
        const branch = [node, ...node.elif].find(({ clause }) => this.#test(() => this.#run(clause)) === 0)
        const body = branch?.then ?? node.else
        return body ? this.#run(body) : 0
      }
      case 'For':
      case 'While':
        return this.#loop(node)
      case 'ArithmeticFor':
        return this.#catch(['break', 'continue'], () => this.#run(node.body))
      case 'Case':
        return this.#case(node)
      case 'Function':
        this.#state.functions.set(node.name.value, node)
        return 0
      case 'TestCommand':
        return this.#check(this.#settle(evaluateExpression(node.expression, this, this.#place()), node.pos))
      case 'ArithmeticCommand':
        for (const name of /\+\+|--|[^=!<>]=[^=]/.test(node.body) ? (node.body.match(/\w+/g) ?? []) : [])
          this.#state.variables.set(name, UNKNOWN)
        return this.#settle(undefined, node.pos)
      default:
        return 0
    }
  }

  #andOr({ commands, operators }: AndOr): number {
    return commands.reduce((status, command, at) => {
      if (at > 0 && (status === 0) !== (operators[at - 1] === '&&')) return status
      return at === commands.length - 1 ? this.#run(command) : this.#test(() => this.#run(command))
    }, 0)
  }

  #pipeline({ commands, prefixes }: Pipeline): number {
    const run = () => {
      const statuses = commands.map((command) =>
        commands.length > 1 ? this.#subshell(() => this.#run(command)) : this.#run(command),
      )
      if (commands.length > 1) this.#printed = UNKNOWN
      this.#state.arrays.set('PIPESTATUS', statuses.map(String))
      return (this.#state.pipefail ? statuses.findLast((status) => status !== 0) : statuses.at(-1)) ?? 0
    }
    const negations = prefixes.filter(({ type }) => type === 'Negation').length
    return negations === 0 ? this.#check(run()) : Number((this.#test(run) === 0) === (negations % 2 === 1))
  }

  #loop(node: For | While): number {
    const round = () => this.#catch(['continue'], () => this.#run(node.body))
    return this.#catch(['break'], () => {
      let status = 0
      if (node.type === 'For') {
        const values = node.wordlist?.flatMap((word) => expandWord(word, this)) ?? this.array('@') ?? []
        for (const value of values.slice(0, MAX_ROUNDS)) {
          this.#state.variables.set(node.name.value, /[*?{]/.test(value) ? UNKNOWN : value)
          status = round()
        }
        return status
      }
      for (let rounds = 0; rounds < MAX_ROUNDS / 8; rounds++) {
        if ((this.#test(() => this.#run(node.clause)) === 0) !== (node.kind === 'while')) break
        status = round()
      }
      return status
    })
  }

  #case(node: Case): number {
    const word = expandText(node.word, this)
    const item = node.items.find(({ pattern, pos }) =>
      pattern.some((each) => matchesPattern(word, expandText(each, this)) ?? this.world.choose(`case ${pos}`)),
    )
    return item ? this.#run(item.body) : 0
  }

  #command(node: Command): number {
    this.#substituted = 0
    const argv = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) =>
      word.type === 'Word' ? expandWord(word, this) : [`${word.name}=${this.#value(word)}`],
    )
    const assignments = node.prefix.filter((item) => item.type === 'Assignment')
    const env = Object.fromEntries(assignments.map((item) => [item.name, this.#value(item)]))
    this.#here = this.#position ?? node.pos
    if (argv.length > 0) return this.#dispatch(argv, env)
    for (const [name, value] of Object.entries(env)) this.#state.variables.set(name, value)
    return this.#substituted
  }

  #value({ name, value, append }: Assignment): string {
    if (value.type === 'Word') return (append ? (this.variable(name) ?? UNKNOWN) : '') + expandText(value, this)
    const elements = value.elements.flatMap((word) => expandWord(word, this))
    this.#state.arrays.set(name, [...((append && this.array(name)) || []), ...elements])
    return elements[0] ?? ''
  }

  #dispatch(argv: string[], assigned: Record<string, string>): number {
    const state = this.#state
    const [name = '', ...args] = argv
    const defined = state.functions.get(name)
    if (defined) return this.#enter(args, () => this.#run(defined.body))
    if (name === 'exec' && args.length > 0) {
      const status = this.#dispatch(args, assigned)
      state.traps.clear()
      throw new Jump('exit', status)
    }
    if (name === 'command' && !args[0]?.startsWith('-')) return this.#dispatch(args, assigned)
    if (name === 'eval') return this.#include(args.join(' '))
    if (name === 'source' || name === '.') {
      const source = this.world.files && readText(this.world.files, resolvePath(state.cwd, args[0] ?? ''))
      return source ? this.#enter(this.array('@') ?? [], () => this.#include(source.text, source.file)) : 0
    }
    if (name === 'wait' && args.length > 0) return this.#background.get(args.at(-1) as string) ?? 0
    if (name === 'test' || name === '[')
      return this.#settle(evaluateTest(name === '[' ? args.slice(0, -1) : args, this.#place()), this.#here)
    const status = runBuiltin(argv, state)
    if (status !== undefined) return status
    this.#printed += predictOutput(argv, state.cwd)
    const inherited = [...state.exported].map((variable) => [variable, state.variables.get(variable) ?? UNKNOWN])
    const call = { argv, cwd: state.cwd, env: { ...Object.fromEntries(inherited), ...assigned } }
    return this.world.start(call, this.#here, this.#tested) ?? this.#settle(undefined, this.#here)
  }

  /** Runs a function's body or a sourced file. */
  #enter(args: string[], body: () => number): number {
    const { arrays } = this.#state
    const outer = arrays.get('@') ?? []
    arrays.set('@', args)
    try {
      return ++this.#depth > MAX_DEPTH ? 0 : this.#catch(['return'], body)
    } finally {
      this.#depth--
      arrays.set('@', outer)
    }
  }

  #include(text: string, file?: string): number {
    const outer = this.#position
    this.#position = this.#here
    try {
      return ++this.#depth > MAX_DEPTH ? 0 : this.#run(this.world.parse(text, file))
    } finally {
      this.#depth--
      this.#position = outer
    }
  }

  #subshell(body: () => number): number {
    const outer = this.#state
    this.#state = {
      ...outer,
      folders: [...outer.folders],
      variables: new Map(outer.variables),
      arrays: new Map(outer.arrays),
      exported: new Set(outer.exported),
      functions: new Map(outer.functions),
      traps: new Map(),
    }
    const jumps: Jump['kind'][] = ['exit', 'return', 'break', 'continue']
    const status = this.#catch(jumps, body)
    const final = this.#catch(jumps, () => this.#trap('EXIT', status))
    this.#state = outer
    return final
  }

  /** Applies `set -e` and the `ERR` trap to a command's status. */
  #check(status: number): number {
    if (status === 0 || this.#tested) return status
    this.#trap('ERR', status)
    if (this.#state.errexit) throw new Jump('exit', status)
    return status
  }

  #trap(signal: string, status: number): number {
    const action = this.#state.traps.get(signal)
    this.#state.status = status
    if (action) this.#test(() => this.#include(action))
    return status
  }

  #test(body: () => number): number {
    const outer = this.#tested
    this.#tested = true
    try {
      return body()
    } finally {
      this.#tested = outer
    }
  }

  #catch(kinds: Jump['kind'][], body: () => number): number {
    try {
      return body()
    } catch (thrown) {
      if (thrown instanceof Jump && kinds.includes(thrown.kind)) return thrown.status
      throw thrown
    }
  }

  /** An open question outside a condition is taken to succeed, as any other command is. */
  #settle(truth: boolean | undefined, position: number): number {
    return (truth ?? (!this.#tested || this.world.choose(String(position)))) ? 0 : 1
  }

  #place() {
    return { cwd: this.#state.cwd, files: this.world.files }
  }
}
