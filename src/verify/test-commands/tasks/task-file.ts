import { parse as parseToml } from 'smol-toml'
import { parse as parseYaml } from 'yaml'
import { TeaError } from '../../../errors.ts'
import { type Call, type Expansion, readText, resolvePath } from '../call.ts'
import type { ProjectFiles } from '../files.ts'

/** The shell text that a task runner would run for a call. */
export type TaskReader = (call: Call, files: ProjectFiles) => Expansion

export type Table = Record<string, unknown>

/** The first of these files that is in `cwd`. */
export function findTaskFile(files: ProjectFiles, cwd: string, names: string[]): ReturnType<typeof readText> {
  return names.map((name) => readText(files, resolvePath(cwd, name))).find(Boolean)
}

/** Reads TOML, or else YAML, which covers JSON. */
export function parseTaskFile({ file, text }: { file: string; text: string }): Table {
  try {
    return tableAt(file.endsWith('.toml') ? parseToml(text) : parseYaml(text, { logLevel: 'error', merge: true }))
  } catch (cause) {
    const message = `${file} cannot be read: ${(cause as Error).message.split('\n')[0]}`
    throw new TeaError('INVALID_SHAPE', message, { hint: 'Correct the file.', file, cause })
  }
}

/** The table below these keys, which is empty if there is none. */
export function tableAt(value: unknown, ...keys: string[]): Table {
  const found = keys.reduce((table, key) => tableAt(table)[key], value)
  return typeof found === 'object' && found !== null && !Array.isArray(found) ? (found as Table) : {}
}

export function listOf(value: unknown): unknown[] {
  return [value ?? []].flat()
}

export function textsOf(value: unknown): string[] {
  return listOf(value).filter((each) => typeof each === 'string')
}
