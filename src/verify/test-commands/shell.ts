import type {
  AndOr,
  ArithmeticExpression,
  ArithmeticFor,
  Case,
  CompoundList,
  For,
  Script as ParsedScript,
  Pipeline,
  PipelineNode,
  Statement,
  While,
  Word,
} from 'unbash'
import { type Script, UNKNOWN } from './call.ts'
import { evaluateExpression, matchesPattern } from './conditions.ts'
import { catchJump, ShellProcess, type World } from './shell-process.ts'
import { SimpleCommands } from './simple-commands.ts'
import { expandText, expandWord } from './words.ts'

type Node = PipelineNode | AndOr | CompoundList | ParsedScript | Statement
const MAX_ROUNDS = 64

/** Follows a script's control flow as a POSIX shell would, without running anything, to find its exit status. */
export class Shell {
  readonly #shell: ShellProcess
  readonly #commands: SimpleCommands

  constructor(
    readonly script: Script,
    readonly world: World,
  ) {
    this.#shell = new ShellProcess(script, world, (action) => this.#commands.include(action))
    this.#commands = new SimpleCommands(this.#shell, (node) => this.#run(node))
  }

  run(): number {
    return this.#apart(this.world.parse(this.script.text, this.script.file))
  }

  #run(node: Node): number {
    this.world.step()
    const status = this.#evaluate(node)
    this.#shell.state.status = status
    return status
  }

  #apart(node: Node): number {
    return this.#shell.subshell(() => this.#run(node))
  }

  #asCondition(node: Node): number {
    return this.#shell.test(() => this.#run(node))
  }

  #evaluate(node: Node): number {
    const shell = this.#shell
    switch (node.type) {
      case 'Script':
      case 'CompoundList':
        return node.commands.reduce((_, statement) => this.#run(statement), 0)
      case 'Statement':
        if (!node.background) return this.#run(node.command)
        this.#commands.background.set(`%${node.pos}`, this.#apart(node.command))
        shell.state.variables.set('!', `%${node.pos}`)
        return 0
      case 'AndOr':
        return this.#andOr(node)
      case 'Pipeline':
        return this.#pipeline(node)
      case 'Command': {
        const status = this.#commands.execute(node)
        shell.state.arrays.set('PIPESTATUS', [String(status)])
        return shell.check(status)
      }
      case 'Subshell':
        return shell.check(this.#apart(node.body))
      case 'BraceGroup':
        return this.#run(node.body)
      case 'Redirected':
        return this.#run(node.command)
      case 'If': {
        const branch = [node, ...node.elif].find(({ clause }) => this.#asCondition(clause) === 0)
        const body = branch?.then ?? node.else
        return body ? this.#run(body) : 0
      }
      case 'For':
      case 'While':
      case 'ArithmeticFor':
        return catchJump(['break'], () => this.#loop(node))
      case 'Case':
        return this.#case(node)
      case 'Function':
        shell.state.functions.set(node.name.value, node)
        return 0
      case 'TestCommand':
        return shell.check(shell.settle(evaluateExpression(node.expression, this.#commands, shell.place), node.pos))
      case 'ArithmeticCommand':
        for (const name of /\+\+|--|[^=!<>]=[^=]/.test(node.body) ? (node.body.match(/\w+/g) ?? []) : [])
          shell.state.variables.set(name, UNKNOWN)
        return shell.settle(undefined, node.pos)
      default:
        return 0
    }
  }

  #andOr({ commands, operators }: AndOr): number {
    return commands.reduce((status, command, at) => {
      if (at > 0 && (status === 0) !== (operators[at - 1] === '&&')) return status
      return at === commands.length - 1 ? this.#run(command) : this.#asCondition(command)
    }, 0)
  }

  #pipeline({ commands, prefixes }: Pipeline): number {
    const shell = this.#shell
    const run = () => {
      const statuses = commands.map((command) => (commands.length > 1 ? this.#apart(command) : this.#run(command)))
      if (commands.length > 1) shell.printed = UNKNOWN
      shell.state.arrays.set('PIPESTATUS', statuses.map(String))
      return (shell.state.pipefail ? statuses.findLast((status) => status !== 0) : statuses.at(-1)) ?? 0
    }
    const negations = prefixes.filter(({ type }) => type === 'Negation').length
    return negations === 0 ? shell.check(run()) : Number((shell.test(run) === 0) === (negations % 2 === 1))
  }

  #loop(node: For | While | ArithmeticFor): number {
    const round = () => catchJump(['continue'], () => this.#run(node.body))
    const runsAtAll = () => this.world.choose(`loop ${node.pos}`)
    let status = 0
    if (node.type === 'ArithmeticFor') return surelyBegins(node) || runsAtAll() ? round() : 0
    if (node.type === 'For') {
      const values = node.wordlist?.flatMap((word) => expandWord(word, this.#commands)) ?? this.#commands.array('@')
      const mayBeNone = values?.every((value) => value === UNKNOWN) && !node.wordlist?.some(isCounting)
      for (const value of mayBeNone && !runsAtAll() ? [] : (values ?? []).slice(0, MAX_ROUNDS)) {
        this.#shell.state.variables.set(node.name.value, /[*?{]/.test(value) ? UNKNOWN : value)
        status = round()
      }
      return status
    }
    for (let rounds = 0; rounds < MAX_ROUNDS / 8; rounds++) {
      if ((this.#asCondition(node.clause) === 0) !== (node.kind === 'while')) break
      status = round()
    }
    return status
  }

  #case(node: Case): number {
    const word = expandText(node.word, this.#commands)
    let status = 0
    let fallsThrough = false
    for (const { pattern, pos, body, terminator } of node.items) {
      const matches = (each: Word) =>
        matchesPattern(word, expandText(each, this.#commands)) ?? this.world.choose(`case ${pos}`)
      if (!fallsThrough && !pattern.some(matches)) continue
      status = this.#run(body)
      fallsThrough = terminator === ';&'
      if (!fallsThrough && terminator !== ';;&') break
    }
    return status
  }
}

/** `$(seq 3)` and `$(seq 1 3)`, with which scripts repeat a command. */
function isCounting({ text }: Word): boolean {
  return /^(\$\(|`)seq ([01] )?[1-9]\d*[)`]$/.test(text)
}

/** Whether a loop counts up from one number to a larger one, as in `for ((i = 0; i < 3; i++))`. */
function surelyBegins({ initialize, test }: ArithmeticFor): boolean {
  const numberAfter = (node: ArithmeticExpression | undefined, operator: RegExp) =>
    node?.type === 'ArithmeticBinary' && operator.test(node.operator) && node.right.type === 'ArithmeticWord'
      ? Number(node.right.value)
      : Number.NaN
  return !test || numberAfter(initialize, /^=$/) < numberAfter(test, /^<=?$/)
}
