import { TeaError } from '../../errors.ts'
import { decodeText } from '../../parse.ts'
import { guessPlatform } from '../pipelines/platform.ts'

export function isPipelinePath(path: string): boolean {
  if (/(^|\/)\.github\//.test(path)) return /(^|\/)\.github\/workflows\/[^/]+\.ya?ml$/.test(path)
  if (guessPlatform(path) === 'azure-devops') return /azure-pipelines[^/]*\.ya?ml$/.test(path)
  return /\.ya?ml$|(^|\/)Jenkinsfile[^/]*$/.test(path)
}

/** The first syntax error of a file as `file:line: message`, null if it has none, undefined if there is no parser. */
export async function syntaxProblem(path: string, bytes: Uint8Array): Promise<string | null | undefined> {
  const parser = PARSERS.find(([pattern]) => pattern.test(path))?.[1]
  if (!parser) return undefined
  try {
    const text = decodeText(bytes, path)
    const error = await parser(text, path)
    if (!error) return null
    return `${path}:${error.line ?? text.slice(0, error.offset).split('\n').length}: ${error.message.split('\n')[0]}`
  } catch (error) {
    if (error instanceof TeaError) return error.message
    throw error
  }
}

type Parser = (text: string, path: string) => Promise<{ message: string; offset?: number; line?: number } | undefined>

const PARSERS: [RegExp, Parser][] = [
  [
    /\.jsonc?$/,
    async (text, path) => {
      const { parse, printParseErrorCode } = await import('jsonc-parser')
      const errors: import('jsonc-parser').ParseError[] = []
      const isStrict = /(^|\/)(package(-lock)?|composer)\.json$/.test(path)
      parse(text, errors, { disallowComments: isStrict, allowTrailingComma: !isStrict })
      return (
        errors[0] && { message: `Not valid JSON (${printParseErrorCode(errors[0].error)}).`, offset: errors[0].offset }
      )
    },
  ],
  [
    /\.ya?ml$/,
    async (text) => {
      const { parseAllDocuments } = await import('yaml')
      const [error] = parseAllDocuments(text, { prettyErrors: false }).flatMap(({ errors }) => errors)
      return error && { message: error.message, offset: error.pos[0] }
    },
  ],
  [
    /\.toml$/,
    async (text) => {
      const { parse, TomlError } = await import('smol-toml')
      try {
        return void parse(text)
      } catch (error) {
        if (error instanceof TomlError) return { message: error.message, line: error.line }
        throw error
      }
    },
  ],
  [
    /\.[cm]?[jt]sx?$/,
    async (text, path) => {
      const { parseSync } = await import('oxc-parser')
      const [error] = parseSync(
        path,
        text,
        path.endsWith('js') ? { lang: 'jsx', sourceType: 'unambiguous' } : {},
      ).errors
      return error && { message: error.message, offset: error.labels[0]?.start ?? 0 }
    },
  ],
]
