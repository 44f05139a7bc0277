import { optionValues, quote, resolvePath, type Script, splitOptions, UNKNOWN, wordSet } from '../call.ts'
import { findTaskFile, listOf, parseTaskFile, type Table, type TaskReader, tableAt, textsOf } from './task-file.ts'

const VALUED = wordSet('-e -c --conf -f -m -x --override --workdir --installpkg --colored --skip-env')
const IDLE = ['--notest', '-n', '-l', '-a', '--listenvs', '--showconfig', '--devenv']
const MAX_ENVIRONMENTS = 256

/** Settings by name, for one environment, as lines. Undefined for a setting that is not there. */
type Settings = (environment: string, names: string[]) => string[] | undefined

/** The commands of the environments that tox runs. */
export const readTox: TaskReader = (call, files) => {
  const parsed = splitOptions(call.argv.slice(1), VALUED)
  const [verb = 'run'] = parsed.operands
  if (optionValues(parsed, ...IDLE).length > 0 || /^(l|list|c|config|d|devenv|de|depends)$/.test(verb)) return []
  const names = [...optionValues(parsed, '-c', '--conf'), 'tox.ini', 'tox.toml', 'pyproject.toml', 'setup.cfg']
  const source = findTaskFile(files, call.cwd, names)
  if (!source || optionValues(parsed, '-f', '-m', '-x', '--override', '--skip-env').length > 0) return 'unread'
  const settings = source.file.endsWith('.toml') ? tomlSettings(source) : iniSettings(source.text)
  const chosen = [...optionValues(parsed, '-e'), ...textsOf(call.env.TOXENV)]
  const listed = chosen.length > 0 ? chosen : (settings('', ['env_list', 'envlist']) ?? ['py'])
  const fill = (text: string) =>
    text
      .replace(/\{(tox_?ini_?dir|tox_root)\}/g, () => call.cwd)
      .replace(/\{env_?python\}/g, 'python')
      .replace(/\{posargs(?::([^{}]*))?\}/g, (_, usual = '') => (parsed.rest.length > 0 ? quote(parsed.rest) : usual))
      .replace(/\{(?:[^{}]|\{[^{}]*\})*\}/g, UNKNOWN)
  return listed.flatMap(expandNames).flatMap((environment) => {
    const setting = (...keys: string[]) => settings(environment, keys) ?? []
    const cwd = resolvePath(call.cwd, fill(setting('change_dir', 'changedir')[0] ?? '.'))
    const isIgnored = /^true$/i.test(setting('ignore_outcome')[0] ?? '')
    return ['commands_pre', 'commands', 'commands_post']
      .flatMap((key) => setting(key))
      .map((line): Script => {
        const optional = isIgnored || /^[-!]/.test(line)
        return { text: fill(line.replace(/^[-!]\s*/, '')), cwd, env: call.env, file: source.file, optional }
      })
  })
}

/** `py{311,312}, lint` names three environments. */
function expandNames(list: string): string[] {
  return (list.match(/(?:[^\s,{]|\{[^}]*\})+/g) ?? []).flatMap((name) =>
    name.split(/(\{[^}]*\})/).reduce(
      (starts, part) => {
        const choices = part.startsWith('{') ? part.slice(1, -1).split(',') : [part]
        return starts.flatMap((start) => choices.map((each) => start + each.trim())).slice(0, MAX_ENVIRONMENTS)
      },
      [''],
    ),
  )
}

function iniSettings(text: string): Settings {
  const sections = new Map<string, Map<string, string[]>>()
  let section = new Map<string, string[]>()
  let lines: string[] = []
  for (const line of text.replaceAll('\\\n', ' ').split('\n')) {
    const [, header] = /^\[(.+)\]\s*$/.exec(line) ?? []
    const [, key, value = line] = /^(\w+)\s*[=:](.*)$/.exec(line) ?? []
    if (header) section = new Map()
    for (const name of expandNames(header ?? '')) sections.set(name, section)
    if (header || key) lines = []
    if (key) section.set(key, lines)
    if (!header && /^\s*[^\s#;]/.test(value)) lines.push(value.trim())
  }
  const referenced = (line: string) => {
    const [, name = '', key = ''] = /^\{\[(.+)\](\w+)\}$/.exec(line) ?? []
    return sections.get(name)?.get(key) ?? line
  }
  return (environment, names) => {
    const factors = environment.split('-')
    const applies = (condition: string) =>
      condition.split('-').every((factor) => factors.includes(factor.replace('!', '')) !== factor.startsWith('!'))
    return (environment ? [`testenv:${environment}`, 'testenv'] : ['tox', 'tox:tox'])
      .flatMap((each) => names.map((name) => sections.get(each)?.get(name)))
      .find(Boolean)
      ?.flatMap(referenced)
      .flatMap((line) => {
        const [, conditions, rest = ''] = /^([\w!{][\w{},.!-]*):\s+(.*)$/.exec(line) ?? []
        return conditions ? (expandNames(conditions).some(applies) ? rest : []) : line
      })
  }
}

function tomlSettings(source: { file: string; text: string }): Settings {
  const document = parseTaskFile(source)
  const tox = source.file.endsWith('pyproject.toml') ? tableAt(document, 'tool', 'tox') : document
  if (typeof tox.legacy_tox_ini === 'string') return iniSettings(tox.legacy_tox_ini)
  const word = (value: unknown) => {
    if (typeof value === 'string') return /^\{.*\}$/.test(value) ? value : quote([value])
    const table = tableAt(value)
    return table.replace === 'posargs' ? `{posargs:${quote(textsOf(table.default))}}` : UNKNOWN
  }
  return (environment, names) => {
    const tables: Table[] = environment ? [tableAt(tox, 'env', environment), tableAt(tox, 'env_run_base')] : [tox]
    const value = tables.flatMap((table) => names.map((name) => table[name])).find((each) => each !== undefined)
    if (value === undefined) return undefined
    return listOf(value).map((line) => (Array.isArray(line) ? line.map(word).join(' ') : String(line)))
  }
}
