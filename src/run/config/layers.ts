import { TeaError } from '../../errors.ts'
import { decodeText } from '../../parse.ts'
import { isFile } from '../../store/disk.ts'
import { readFile } from '../../store/disk-files.ts'
import type { Project } from '../../store/project.ts'
import { resolveInProject } from '../../store/project-paths.ts'

export type Table = Record<string, unknown>

/** One settings file. */
export interface Layer {
  /** As it is named in messages. */
  file: string
  text: string
  table: Table
}

/** Reads a settings file of the project, or nothing if it is absent. The paths to freeze are added to `files`. */
export async function readProjectLayer(project: Project, file: string, files: string[]): Promise<Layer | undefined> {
  const { disk } = project.store.host
  if (!disk.lstat(`${project.root}/${file}`)) return undefined
  const real = resolveInProject(project, file, 'The settings file')
  files.push(real)
  return readLayer(project, `${project.root}/${real}`, file)
}

export async function readLayer(project: Project, absolute: string, file: string): Promise<Layer> {
  const { disk } = project.store.host
  if (!isFile(disk.lstat(disk.realPath(absolute)))) throw invalid(file, undefined, 'it is not a file', 'Remove it.')
  const text = decodeText(readFile(disk, absolute), file).replace(/\r\n?/g, '\n')
  const table = file.endsWith('.toml') ? await parseToml(text, file) : await parseYaml(text, file)
  if (!isTable(table)) throw invalid(file, 1, 'it does not hold keys and values', 'Write one `key: value` a line.')
  return { file, text, table }
}

async function parseToml(text: string, file: string): Promise<unknown> {
  const { parse, TomlError } = await import('smol-toml')
  try {
    return parse(text)
  } catch (error) {
    if (!(error instanceof TomlError)) throw error
    const hint = `Correct the TOML. Text needs straight quotes, and a Windows path single ones: 'C:\\path'.`
    throw unparsable(file, text, error.line, error.message.split('\n')[0] ?? '', hint)
  }
}

async function parseYaml(text: string, file: string): Promise<unknown> {
  // The package is CommonJS, so in the bundle it has only a default export.
  const { parseDocument } = (await import('yaml')).default
  const document = parseDocument(text)
  const [error] = document.errors
  if (!error) return document.toJS() ?? {}
  const reason = error.message.replace(/ at line \d+, column \d+:.*/s, '')
  throw unparsable(
    file,
    text,
    error.linePos?.[0].line,
    reason,
    'Correct the YAML. A value that begins with { needs quotes.',
  )
}

/** What a parser's message does not name, because it cannot be seen or came with pasted text. */
const UNSEEN_CAUSES: [RegExp, string][] = [
  [/\u00a0/, 'the line holds a no-break space'],
  [/^```/, 'the line is a Markdown code fence'],
]

function unparsable(file: string, text: string, line: number | undefined, reason: string, hint: string): TeaError {
  const [, cause] = UNSEEN_CAUSES.find(([pattern]) => pattern.test(text.split('\n')[(line ?? 1) - 1] ?? '')) ?? []
  return invalid(file, line, cause ? `${reason} (${cause})` : reason, hint)
}

export function isTable(value: unknown): value is Table {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Date)
}

/** The table at `path` in a layer, empty if it is absent. */
export function tableAt(layer: Layer, ...path: string[]): Table {
  let table = layer.table
  for (const key of path) {
    const next = table[key] ?? {}
    if (!isTable(next)) throw invalidSetting(layer, key, 'must be a table', `Write it as [${path.join('.')}].`)
    table = next
  }
  return table
}

/** Tables merge, lists are joined, tables in a list replace those with their `code` or `id`, and all else is replaced. */
export function mergeTables(earlier: Table, later: Table, layer: Layer): Table {
  const merged = new Map(Object.entries(earlier))
  for (const [key, value] of Object.entries(later)) {
    const old = merged.get(key)
    if (isTable(old) && isTable(value)) merged.set(key, mergeTables(old, value, layer))
    else if (Array.isArray(old) && Array.isArray(value)) merged.set(key, mergeLists([...old, ...value], key, layer))
    else merged.set(key, value)
  }
  return Object.fromEntries(merged)
}

function mergeLists(items: unknown[], key: string, layer: Layer): unknown[] {
  if (!items.every(isTable)) return items
  const identity = ['code', 'id'].find((name) => items.every((item) => name in item))
  if (!identity) return items
  if (items.some((item) => typeof item[identity] !== 'string' || item[identity] === '')) {
    throw invalidSetting(layer, key, `has an entry whose ${identity} is not text`, `Give each a quoted ${identity}.`)
  }
  return [...new Map(items.map((item) => [item[identity], item])).values()]
}

/** Neither parser keeps the positions of keys, so the line is the first that sets this one, after `section` if given. */
export function invalidSetting(layer: Layer, key: string, problem: string, hint: string, section = ''): TeaError {
  const lines = layer.text.split('\n')
  const setsKey = (line: string) => (/^[^#=:]*/.exec(line)?.[0] ?? '').split(/[\s.[\]"']+/).includes(key)
  const header = lines.findIndex((line) => line.trim().startsWith(`[${section}]`))
  const index = lines.findIndex((line, at) => at >= header && setsKey(line))
  return invalid(layer.file, index < 0 ? undefined : index + 1, `${key} ${problem}`, hint)
}

function invalid(file: string, line: number | undefined, reason: string, hint: string): TeaError {
  return new TeaError('INVALID_CONFIGURATION', `${file}${line ? `:${line}` : ''}: ${reason}.`, { hint, file, line })
}
