import {
  assignmentsIn,
  type Call,
  type Expansion,
  isKnown,
  type Options,
  optionValues,
  projectPath,
  readText,
  resolvePath,
  type Script,
  splitOptions,
  UNKNOWN,
  wordSet,
} from './call.ts'
import type { ProjectFiles } from './files.ts'

interface Rule {
  prerequisites: string[]
  recipe: { text: string; file: string; line: number }[]
}

const VALUED = wordSet('-C --directory -f --file --makefile -I')
const IDLE = [
  '-n',
  '--dry-run',
  '--just-print',
  '--recon',
  '-t',
  '--touch',
  '-q',
  '--question',
  '-v',
  '--version',
  '-h',
  '--help',
]
const MAX_DEPTH = 16
const MAX_VALUE_LENGTH = 65_536

/** The recipe lines that `make` runs for its goals, each in its own shell. */
export function expandMake(call: Call, files: ProjectFiles | undefined): Expansion {
  const parsed = splitMakeArguments([...wordsOfFlags(call.env.MAKEFLAGS ?? ''), ...call.argv.slice(1)])
  if (optionValues(parsed, ...IDLE).length > 0) return []
  if (!files) return 'opaque'
  const cwd = optionValues(parsed, '-C', '--directory').reduce(resolvePath, call.cwd)
  const names = [...optionValues(parsed, '-f', '--file', '--makefile'), 'GNUmakefile', 'makefile', 'Makefile']
  const path = names.map((name) => resolvePath(cwd, name)).find((candidate) => readText(files, candidate))
  if (!path) return []
  const makefile = new Makefile(files, cwd, call, new Map(Object.entries(assignmentsIn(parsed.operands))))
  makefile.read(path, 0)
  const goals = parsed.operands.filter((word) => !word.includes('=') && !/^\d+$/.test(word))
  const flags = splitMakeArguments([...makefile.flags(), ...call.argv.slice(1)])
  if (optionValues(flags, ...IDLE).length > 0) return []
  const lenient = optionValues(flags, '-i', '--ignore-errors').length > 0
  return (goals.length > 0 ? goals : [makefile.defaultGoal()]).flatMap((goal) => makefile.build(goal, lenient))
}

function splitMakeArguments(args: string[]): Options {
  const single = (word: string) =>
    /^-[a-eg-ik-z]{2,}$/.test(word) ? [...word.slice(1)].map((flag) => `-${flag}`) : word
  return splitOptions(args.flatMap(single), VALUED)
}

/** The first word of `MAKEFLAGS` may be letters with no dash. */
function wordsOfFlags(text: string): string[] {
  return [...wordSet(text.replace(/^\s*(?=[a-zA-Z]+(\s|$))/, '-'))]
}

class Makefile {
  readonly #rules = new Map<string, Rule>()
  readonly #variables: Map<string, string>
  readonly #built = new Set<string>()

  constructor(
    readonly files: ProjectFiles,
    readonly cwd: string,
    readonly call: Call,
    readonly overrides: Map<string, string>,
  ) {
    this.#variables = new Map(Object.entries({ ...call.env, MAKE: 'make', CURDIR: cwd, PWD: cwd }))
  }

  read(path: string, depth: number): void {
    const source = depth < MAX_DEPTH ? readText(this.files, path) : undefined
    if (!source) return
    const lines = source.text.split('\n')
    const active: boolean[] = []
    let current: Rule[] = []
    let replacing = false
    for (let at = 0; at < lines.length; at++) {
      const line = at + 1
      let text = lines[at] as string
      while (text.endsWith('\\') && at + 1 < lines.length) text = `${text.slice(0, -1)} ${lines[++at]?.trim()}`
      const addRecipe = (command: string) => {
        for (const rule of current) {
          if (replacing) rule.recipe = []
          rule.recipe.push({ text: command, file: source.file, line })
        }
        replacing = false
      }
      if (text.startsWith('\t') && current.length > 0) {
        if (!active.includes(false)) addRecipe(text.slice(1))
        continue
      }
      text = text.replace(/(?<!\\)#.*/, '').trim()
      if (/^ifn?(eq|def)\b/.test(text)) active.push(this.#holds(text))
      else if (/^else\b/.test(text))
        active.push(!active.pop() && (text === 'else' || this.#holds(text.slice(4).trim())))
      else if (text === 'endif') active.pop()
      else if (/^define\s/.test(text)) while (at < lines.length && lines[at]?.trim() !== 'endef') at++
      else if (!text || active.includes(false) || this.#assign(text)) continue
      else if (/^-?include\s/.test(text)) {
        for (const name of this.#words(text).slice(1)) this.read(resolvePath(this.cwd, name), depth + 1)
      } else {
        const [, targets, double, prerequisites = '', command] = /^([^:]+):(:?)([^;=]*)(?:;(.*))?$/.exec(text) ?? []
        current = this.#words(targets ?? '').map((target) => this.#rule(target))
        replacing = !double
        for (const rule of current) rule.prerequisites.push(...this.#words(prerequisites))
        if (command) addRecipe(command)
      }
    }
  }

  /** Those of the environment, with what the file has added. */
  flags(): string[] {
    return wordsOfFlags(this.#expand('$(MAKEFLAGS)'))
  }

  defaultGoal(): string {
    return this.#variables.get('.DEFAULT_GOAL') ?? [...this.#rules.keys()].find((name) => !/^\.|%/.test(name)) ?? ''
  }

  build(target: string, lenient: boolean): Script[] {
    const rule = this.#rules.get(target)
    if (!rule || this.#built.has(target)) return []
    this.#built.add(target)
    const before = rule.prerequisites.flatMap((name) => this.build(name, lenient))
    // A target named like a file or folder that exists, as `test` often is, is up to date unless it is phony.
    const exists = this.files.list(projectPath(this.cwd) ?? '')?.includes(target)
    const phony = this.#rules.get('.PHONY')?.prerequisites ?? []
    if (exists && ![target, ...rule.prerequisites].some((name) => phony.includes(name))) return before
    const ignored = this.#rules.get('.IGNORE')?.prerequisites
    const flags = this.#expand('$(SHELL) $(.SHELLFLAGS)')
    const scripts = rule.recipe.map(({ text, file, line }): Script => {
      const [, marks = '', command = ''] =
        /^([\s@+-]*)(.*)$/s.exec(this.#expand(text.replace(/(?<!\$)\$@/g, target))) ?? []
      const optional = lenient || marks.includes('-') || ignored?.length === 0 || ignored?.includes(target)
      return {
        text: command,
        file,
        line,
        cwd: this.cwd,
        env: this.call.env,
        optional,
        errexit: /\s-[a-z]*e/.test(flags),
        pipefail: flags.includes('pipefail'),
      }
    })
    const [first] = scripts
    if (!first || !this.#rules.has('.ONESHELL')) return [...before, ...scripts]
    return [...before, { ...first, text: scripts.map(({ text }) => text).join('\n') }]
  }

  #rule(target: string): Rule {
    const rule = this.#rules.get(target) ?? { prerequisites: [], recipe: [] }
    this.#rules.set(target, rule)
    return rule
  }

  #assign(text: string): boolean {
    const [, name, operator, value = ''] =
      /^(?:(?:export|override)\s+)?([\w.-]+)\s*(::?|[?+!]|)=\s*(.*)$/.exec(text) ?? []
    if (!name) return false
    const old = this.#variables.get(name)
    if (operator === '+') this.#variables.set(name, `${old ?? ''} ${value}`)
    else if (operator === '!') this.#variables.set(name, UNKNOWN)
    else if (operator !== '?' || old === undefined)
      this.#variables.set(name, operator?.startsWith(':') ? this.#expand(value) : value)
    return true
  }

  #holds(directive: string): boolean {
    const negated = directive.startsWith('ifn')
    const operand = directive.replace(/^\w+\s*/, '')
    if (/^ifn?def/.test(directive)) return (this.#expand(`$(${operand})`) !== '') !== negated
    const [left = '', right = ''] = this.#expand(operand.slice(1, -1)).split(/,|["']\s+["']/)
    return (isKnown(left) && left.trim() === right.trim()) !== negated
  }

  #words(text: string): string[] {
    return [...wordSet(this.#expand(text))]
  }

  /** A variable that nothing sets is empty, and a function's result is unknown. */
  #expand(text: string, open: string[] = []): string {
    let length = 0
    return text.replace(/\$(?:\$|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\{[^}]*\}|[<^*?])/g, (reference) => {
      if (reference === '$$') return '$'
      const name = reference.slice(2, -1)
      if (!/^[\w.-]+$/.test(name) || open.includes(name) || open.length > MAX_DEPTH || length > MAX_VALUE_LENGTH)
        return UNKNOWN
      const value = this.#expand(this.overrides.get(name) ?? this.#variables.get(name) ?? '', [...open, name])
      length += value.length
      return value
    })
  }
}
