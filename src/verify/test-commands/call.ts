import { posix } from 'node:path'
import { decodeText } from '../../parse.ts'
import type { ProjectFiles } from './files.ts'

/** Stands in a word for whatever only a real run could know, such as an inherited variable. */
export const UNKNOWN = '\uE000'
/** Where the project is taken to be, so that `..` and absolute paths can be told from paths inside it. */
export const ROOT = '/\uE001'

export type Variables = Readonly<Record<string, string>>

/** A program about to start. `cwd` is absolute. */
export interface Call {
  argv: string[]
  cwd: string
  env: Variables
}

/** Shell text that runs in a process of its own. */
export interface Script {
  text: string
  cwd: string
  env: Variables
  /** `$0`, `$1` and so on. */
  argv?: string[]
  errexit?: boolean
  pipefail?: boolean
  /** The project file that holds the text, and the line on which it starts. */
  file?: string
  line?: number
  /** Its caller carries on when it fails, as make does after `-`. */
  optional?: boolean
}

/**
 * What a program that starts others does: run these scripts in turn, or something that cannot be told. That is `opaque`
 * without the project's files, and `unread` when even they do not say.
 */
export type Expansion = Script[] | 'opaque' | 'unread'

export function isKnown(text: string): boolean {
  return !text.includes(UNKNOWN)
}

export function resolvePath(cwd: string, path: string): string {
  if (!isKnown(path) || path.startsWith('~')) return `/${UNKNOWN}`
  return posix.resolve(cwd, path.replaceAll('\\', '/'))
}

/** The project-relative form of an absolute path, or null if it is unknown or outside the project. */
export function projectPath(path: string): string | null {
  if (path === ROOT) return ''
  return path.startsWith(`${ROOT}/`) && isKnown(path) ? path.slice(ROOT.length + 1) : null
}

export function readText(files: ProjectFiles, path: string): { file: string; text: string } | undefined {
  const file = projectPath(path)
  const bytes = file ? files.read(file) : undefined
  return file && bytes ? { file, text: decodeText(bytes, file).replaceAll('\r\n', '\n') } : undefined
}

export function programName(word: string): string {
  return posix.basename(word.replaceAll('\\', '/')).replace(/\.(exe|cmd|bat|phar)$/i, '')
}

/** Words as a shell line. An `=` is quoted wherever it could make an assignment. */
export function quote(words: readonly string[]): string {
  return words
    .map((word) => (/^(-[\w.-]*=)?[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
    .join(' ')
}

/** A set of the words in `text`. */
export function wordSet(text: string): ReadonlySet<string> {
  return new Set(text.split(/\s+/).filter(Boolean))
}

/** The words of the form `NAME=value`. */
export function assignmentsIn(words: readonly string[]): Variables {
  return Object.fromEntries(words.filter((word) => word.includes('=')).map((word) => word.split(/=(.*)/s)))
}

export interface Options {
  options: [name: string, value: string | undefined][]
  operands: string[]
  /** What follows `--`. */
  rest: string[]
}

/** Splits arguments, given the options that take a value. With `stop`, options end at the first operand. */
export function splitOptions(args: readonly string[], valued: ReadonlySet<string>, stop = false): Options {
  const result: Options = { options: [], operands: [], rest: [] }
  for (let at = 0; at < args.length; at++) {
    const word = args[at] as string
    if (word === '--') return { ...result, [stop ? 'operands' : 'rest']: args.slice(at + 1) }
    const equals = word.indexOf('=')
    if (!word.startsWith('-') || word === '-') {
      if (stop) return { ...result, operands: args.slice(at) }
      result.operands.push(word)
    } else if (valued.has(word)) result.options.push([word, args[++at]])
    else if (valued.has(word.slice(0, 2)) && !valued.has(word.split('=')[0] as string) && word[1] !== '-') {
      result.options.push([word.slice(0, 2), word.slice(2)])
    } else if (equals > 0) result.options.push([word.slice(0, equals), word.slice(equals + 1)])
    else result.options.push([word, undefined])
  }
  return result
}

/** The values of the options with these names; a flag gives the empty string. */
export function optionValues({ options }: Pick<Options, 'options'>, ...names: string[]): string[] {
  return options.filter(([name]) => names.includes(name)).map(([, value]) => value ?? '')
}
