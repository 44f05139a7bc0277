import { optionValues, resolvePath, type Script, splitOptions, UNKNOWN, wordSet } from '../call.ts'
import { findTaskFile, type TaskReader } from './task-file.ts'

const VALUED = wordSet('-f --justfile -d --working-directory --color --dotenv-path')
const IDLE = ['-n', '--dry-run', '-l', '--list', '-s', '--show', '--summary', '--dump', '--evaluate', '--fmt']
const RECIPE = /^@?([\w-]+)(?![\w-])((?:[^:'"\n]|'[^'\n]*'|"[^"\n]*")*):(?!=)([^#\n]*).*((?:\n+[ \t].*)*)/gm
const PARAMETER = /([*+]?)\$?([\w-]+)(?:=(?:'([^']*)'|"([^"]*)"|(\S+)))?/g
const VARIABLE = /^(?:export\s+)?([\w-]+)\s*:=\s*(?:'([^']*)'|"([^"\\]*)")\s*$/gm

/** The lines of the recipes that just runs, after those that they depend on. */
export const readJust: TaskReader = (call, files) => {
  const parsed = splitOptions(call.argv.slice(1), VALUED, true)
  if (optionValues(parsed, ...IDLE).length > 0) return []
  const names = [...optionValues(parsed, '-f', '--justfile'), 'justfile', 'Justfile', '.justfile']
  const source = findTaskFile(files, call.cwd, names)
  if (!source || /working-directory\s*[(:]/.test(source.text)) return 'unread'
  const text = source.text.replaceAll('\\\n', ' ')
  const folder =
    optionValues(parsed, '-d', '--working-directory')[0] ??
    `${optionValues(parsed, '-f', '--justfile')[0] ?? 'justfile'}/..`
  const base = { cwd: resolvePath(call.cwd, folder), env: call.env, file: source.file }
  const recipes = new Map(Array.from(text.matchAll(RECIPE), (match) => [match[1] as string, match]))
  const variables = new Map(Array.from(text.matchAll(VARIABLE), ([, name, one, other]) => [name, one ?? other]))
  const words = [...parsed.operands]
  while (words[0]?.includes('=')) variables.set(...(String(words.shift()).split(/=(.*)/s, 2) as [string, string]))
  const done = new Set<string>()

  /** Takes the recipe's arguments off `args`. */
  function run(name: string, args: string[]): Script[] {
    const [, , parameters = '', needs = '', body] = recipes.get(name) ?? []
    if (body === undefined) return [{ ...base, text: UNKNOWN }]
    const values = new Map(variables)
    for (const [, variadic, key, one, other, expression] of parameters.matchAll(PARAMETER)) {
      const given = args.splice(0, variadic ? args.length : 1)
      values.set(key, given.length > 0 ? given.join(' ') : (one ?? other ?? (expression ? UNKNOWN : '')))
    }
    if (done.has(name)) return []
    done.add(name)
    const lines = body
      .replace(/\{\{(.*?)\}\}/g, (_, key) => values.get(key.trim()) ?? UNKNOWN)
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean)
    const needed = (needs.match(/\([^)]*\)|[\w-]+/g) ?? []).flatMap((need) => {
      const [first = '', ...rest] = need.match(/"[^"]*"|'[^']*'|[\w-]+/g) ?? []
      return run(
        first,
        rest.map((word) => (/^["']/.test(word) ? word.slice(1, -1) : (values.get(word) ?? UNKNOWN))),
      )
    })
    if (lines[0]?.startsWith('#!'))
      return [...needed, { ...base, text: /\b(ba|da|z)?sh\b/.test(lines[0]) ? lines.join('\n') : UNKNOWN }]
    const scripts = lines.map((line) => ({ ...base, text: line.replace(/^[@-]+/, ''), optional: /^@?-/.test(line) }))
    return [...needed, ...scripts]
  }

  const scripts = run(words.shift() ?? [...recipes.keys()][0] ?? '', words)
  while (words.length > 0) scripts.push(...run(words.shift() as string, words))
  return scripts
}
