import { type Script as ParsedScript, parse } from 'unbash'
import { TeaError } from '../../errors.ts'
import { type Call, programName, projectPath, ROOT, resolvePath, type Script, type Variables, wordSet } from './call.ts'
import type { ProjectFiles } from './files.ts'
import { expandProgram, isOwnScript } from './programs.ts'
import { identifyRunner, type RunnerCall } from './runners.ts'
import { readSelection, type Selection } from './selection.ts'
import { Shell } from './shell.ts'
import type { World } from './shell-process.ts'
import { CONTAINER } from './tasks/containers.ts'
import { unwrap } from './wrappers.ts'

export interface CommandContext {
  /** Without them, package scripts, shell files and make targets are opaque. */
  files?: ProjectFiles | undefined
  /** Where the command starts, from the project root. */
  folder?: string
  env?: Variables
  errexit?: boolean
  pipefail?: boolean
}

/** A program that a command starts, with wrappers and scripts seen through. */
export type Invocation = {
  argv: string[]
  /** From the project root, which is the empty string. Null if unknown or outside the project. */
  folder: string | null
  /** The line of the command, from 1, that leads to it. */
  line: number
  /** It runs on some paths through the command only. */
  conditional: boolean
  /** The image or service that it runs in. */
  container: string | undefined
} & (
  | ({ kind: 'runner'; selection: Selection } & RunnerCall)
  /** Runs tasks whose files are not at hand, and so perhaps any runner. */
  | { kind: 'opaque' }
  /** Runs tasks that the project's files do not spell out, so that its output is no proof. */
  | { kind: 'unread' }
  /** Cannot run tests, like `echo`. */
  | { kind: 'inert' }
  | { kind: 'other' }
)

export interface ResolvedCommand {
  /** In order, when nothing fails. */
  invocations: Invocation[]
  /** Syntax errors, unreadable files and limits passed, each a sentence. With any, `invocations` may be incomplete. */
  problems: string[]
  /** Whether the command is sure to exit nonzero when these invocations fail and all else succeeds. */
  failsWith(failing: (invocation: Invocation) => boolean): boolean
}

const INERT = wordSet('echo printf cat pwd ls sleep tee head tail mkdir rm cp mv touch date dirname yes sed grep sort')
/** Their status is an answer, and neither answer is a fault. */
const QUESTIONS = wordSet('grep egrep rg command which type diff cmp git curl wget nc read getopts pgrep jq')
const MAX_PATHS = 512
const MAX_DEPTH = 24
const MAX_STEPS = 200_000

/** Finds the programs that a shell command would start. Nothing is run. */
export function resolveCommand(command: string, context: CommandContext = {}): ResolvedCommand {
  const { files, folder = '', env = {}, errexit, pipefail } = context
  const script = { text: command.replaceAll('\r\n', '\n'), cwd: resolvePath(ROOT, folder), env, errexit, pipefail }
  const parsed = new Map<string, ParsedScript>()
  const problems = new Set<string>()
  const follow = (failing: (invocation: Invocation) => boolean): Outcome => {
    try {
      return new Simulation(files, parsed, problems, failing).explore(script)
    } catch (error) {
      if (!(error instanceof TeaError)) throw error
      problems.add(error.message)
      return { succeeds: true, invocations: [] }
    }
  }
  const { invocations } = follow(() => false)
  return { invocations, problems: [...problems], failsWith: (failing) => !follow(failing).succeeds }
}

interface Outcome {
  /** Some path exits 0. */
  succeeds: boolean
  invocations: Invocation[]
}

/** Follows every path through a script, given which invocations fail. */
class Simulation {
  readonly #outcomes = new Map<string, Outcome>()
  #steps = 0
  #depth = 0

  constructor(
    readonly files: ProjectFiles | undefined,
    readonly parsed: Map<string, ParsedScript>,
    readonly problems: Set<string>,
    readonly failing: (invocation: Invocation) => boolean,
  ) {}

  explore(script: Script): Outcome {
    const key = JSON.stringify(script)
    const known = this.#outcomes.get(key)
    if (known) return known
    if (++this.#depth > MAX_DEPTH) throw tooComplex(`Scripts call each other more than ${MAX_DEPTH} deep.`)
    const seen = new Map<string, { invocation: Invocation; successes: number }>()
    const pending: boolean[][] = [[]]
    let successes = 0
    for (let paths = 0; pending.length > 0 && paths < MAX_PATHS; paths++) {
      const path = new Map<string, Invocation>()
      const success = Number(new Shell(script, this.#world(script, pending, path)).run() === 0)
      successes += success
      for (const [site, invocation] of path)
        seen.set(site, { invocation, successes: (seen.get(site)?.successes ?? 0) + success })
    }
    this.#depth--
    const invocations = [...seen.values()].map((each) => ({
      ...each.invocation,
      conditional: each.invocation.conditional || each.successes < successes,
    }))
    // A path that was not followed might succeed.
    const outcome = { succeeds: successes > 0 || pending.length > 0, invocations }
    this.#outcomes.set(key, outcome)
    return outcome
  }

  /** Takes the next list of answers from `pending`, and adds one for each new question that the script asks. */
  #world(script: Script, pending: boolean[][], path: Map<string, Invocation>): World {
    const answers = pending.pop() ?? []
    const asked = new Map<string, boolean>()
    const visits = new Map<number, number>()
    return {
      files: this.files,
      parse: (text, file) => this.#parse(text, file),
      step: () => {
        if (++this.#steps > MAX_STEPS) throw tooComplex(`The command takes more than ${MAX_STEPS} steps to follow.`)
      },
      choose: (question) => {
        if (!asked.has(question)) {
          if (asked.size >= answers.length) pending.push([...asked.values(), false])
          asked.set(question, answers[asked.size] ?? true)
        }
        return asked.get(question) as boolean
      },
      start: (call, position, tested) => {
        const { succeeds, invocations } = this.#start(call)
        const visit = (visits.get(position) ?? 0) + 1
        visits.set(position, visit)
        const line = this.#lineAt(script.text, position)
        for (const [at, invocation] of invocations.entries()) {
          this.#steps++
          path.set(`${position} ${visit} ${at} ${invocation.folder} ${invocation.argv}`, { ...invocation, line })
        }
        if (!succeeds) return 1
        const before = script.text.slice(Math.max(0, position - 12), position)
        const isAsked =
          QUESTIONS.has(programName(call.argv[0] ?? '')) || /\b(if|elif|while|until)\s+(!\s+)?$/.test(before)
        return tested && isAsked && !invocations.some(({ kind }) => kind === 'runner') ? undefined : 0
      },
    }
  }

  #start(outer: Call): Outcome {
    let call = outer
    for (let inner = unwrap(call); inner; inner = unwrap(call)) call = inner
    const base = {
      argv: call.argv,
      folder: projectPath(call.cwd),
      line: 1,
      conditional: false,
      container: call.env[CONTAINER],
    }
    const runner = isOwnScript(call, this.files) ? undefined : identifyRunner(call)
    const expansion = runner ? undefined : expandProgram(call, this.files)
    if (Array.isArray(expansion)) {
      const invocations: Invocation[] = []
      for (const script of expansion) {
        const outcome = this.explore(script)
        invocations.push(...outcome.invocations)
        if (!outcome.succeeds && !script.optional) return { succeeds: false, invocations }
      }
      return { succeeds: true, invocations }
    }
    const invocation: Invocation = runner
      ? { ...base, kind: 'runner', ...runner, selection: readSelection(runner) }
      : { ...base, kind: expansion ?? (INERT.has(programName(call.argv[0] ?? '')) ? 'inert' : 'other') }
    const unfailing =
      invocation.kind === 'runner' && (invocation.selection.idle ?? invocation.selection.lenient) !== null
    return { succeeds: unfailing || !this.failing(invocation), invocations: [invocation] }
  }

  #parse(text: string, file: string | undefined): ParsedScript {
    const known = this.parsed.get(text)
    if (known) return known
    const script = parse(text)
    const [error] = script.errors ?? []
    if (error)
      this.problems.add(
        `${file ?? 'The command'} is not valid shell: ${error.message}, on line ${this.#lineAt(text, error.pos)} of the script.`,
      )
    this.parsed.set(text, script)
    return script
  }

  #lineAt(text: string, position: number): number {
    let line = 1
    for (let at = text.indexOf('\n'); at >= 0 && at < position; at = text.indexOf('\n', at + 1)) line++
    return line
  }
}

function tooComplex(message: string): TeaError {
  return new TeaError('COMMAND_TOO_COMPLEX', message, { hint: 'Call the test runner more directly.' })
}
