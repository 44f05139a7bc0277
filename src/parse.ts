import * as v from 'valibot'
import { TeaError } from './errors.ts'

/** Decodes a text file as UTF-8, without its byte order mark. Any other encoding is refused by name. */
export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes)
    if (!text.includes('\0')) return text
  } catch {
    // Reported below, together with UTF-16, whose NUL bytes are valid UTF-8.
  }
  throw new TeaError('NOT_UTF8', `${file} is not UTF-8 text; it may be UTF-16 or a legacy code page.`, {
    hint: 'Save it as UTF-8 (in PowerShell: Set-Content -Encoding utf8).',
    file,
  })
}

/** Parses a JSON file and checks it against `schema`. */
export function parseJson<S extends v.GenericSchema>(schema: S, bytes: Uint8Array, file: string): v.InferOutput<S> {
  const text = decodeText(bytes, file)
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (cause) {
    throw new TeaError('INVALID_JSON', `${file} is not valid JSON: ${(cause as Error).message}`, {
      hint: 'Correct the syntax. JSON allows no comments, single quotes or trailing commas.',
      file,
      cause,
    })
  }
  return parseShape(schema, value, file)
}

/** Checks a parsed value against `schema`, naming the first field that does not fit. */
export function parseShape<S extends v.GenericSchema>(schema: S, value: unknown, file: string): v.InferOutput<S> {
  const result = v.safeParse(schema, value, { abortEarly: true })
  if (result.success) return result.output
  const field = v.getDotPath(result.issues[0])
  throw new TeaError('INVALID_SHAPE', `${file}${field ? `, at ${field}` : ''}: ${result.issues[0].message}`, {
    hint: 'Correct that field. The formats are in the schemas folder of the tea-store package.',
    file,
  })
}

/** The one way JSON files are written: two-space indent and a final newline. */
export function formatJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`
}
