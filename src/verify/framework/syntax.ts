import { type ParseError, parse as parseJsonc, printParseErrorCode } from 'jsonc-parser'
import { parse as parseToml, TomlError } from 'smol-toml'
import { parseAllDocuments } from 'yaml'
import { TeaError } from '../../errors.ts'
import { decodeText } from '../../parse.ts'
import { parseSyntax } from '../tests/javascript/syntax.ts'

type Parser = (text: string, path: string) => { message: string; offset?: number } | undefined

/** The first syntax error of a file as `file:line: message`, null if it has none, undefined if there is no parser. */
export function syntaxProblem(path: string, bytes: Uint8Array): string | null | undefined {
  const parser = PARSERS.find(([pattern]) => pattern.test(path))?.[1]
  if (!parser) return undefined
  try {
    const text = decodeText(bytes, path)
    const error = parser(text, path)
    if (!error) return null
    return `${path}:${text.slice(0, error.offset).split('\n').length}: ${error.message.split('\n')[0]}`
  } catch (error) {
    if (error instanceof TeaError) return error.message
    if (error instanceof TomlError) return `${path}:${error.line}: ${error.message.split('\n')[0]}`
    throw error
  }
}

const PARSERS: [RegExp, Parser][] = [
  [
    /\.jsonc?$/,
    (text, path) => {
      const errors: ParseError[] = []
      const isStrict = /(^|\/)(package(-lock)?|composer)\.json$/.test(path)
      parseJsonc(text, errors, { disallowComments: isStrict, allowTrailingComma: !isStrict })
      const [first] = errors
      return first && { message: `Not valid JSON (${printParseErrorCode(first.error)}).`, offset: first.offset }
    },
  ],
  [
    /\.ya?ml$/,
    (text) => {
      const [error] = parseAllDocuments(text, { prettyErrors: false }).flatMap(({ errors }) => errors)
      return error && { message: error.message, offset: error.pos[0] }
    },
  ],
  [/\.toml$/, (text) => void parseToml(text)],
  [
    /\.[cm]?[jt]sx?$/,
    (text, path) => {
      const error = parseSyntax(text, path)?.errors[0]
      return error && { message: error.message, offset: error.labels[0]?.start ?? 0 }
    },
  ],
]
