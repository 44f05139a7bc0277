import { basename, dirname, isAbsolute, resolve } from 'node:path'
import { parseEnv } from 'node:util'
import { isFile } from './disk.ts'
import { bestEffort, readFile } from './disk-files.ts'
import type { Project } from './project.ts'
import { PLAIN_ADDRESS, secretsIn } from './secret-settings.ts'
import type { KnownSecret } from './secret-values.ts'

/** What templates and local set-ups use in place of a secret. These are also words that criteria and tests use. */
const PLACEHOLDER =
  /^(passwords?|postgres(ql)?|changeme|change[_-]me|localhost|127\.0\.0\.1|0\.0\.0\.0|development|production|(dis|en)abled|undefined|required|optional|database|username|keycloak|rabbitmq|placeholder|\$\{?\w+\}?|<.*>)$/i
const SETTING =
  /(?<![\w.-])([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s,]+))|\b(password)\s+(\S+)/g
/** `host:port:database:user:password`, where a backslash escapes the next character. */
const PGPASS_LINE = /^(?:(?:\\.|[^:\\\r\n])*:){4}((?:\\.|[^:\\\r\n])*)/gm
const UNSET_VARIABLE = /^[A-Z\d]*_[A-Z\d_]*=$/
const MAX_CREDENTIAL_FILE_BYTES = 1 << 20

export interface SecretSources {
  /** The credential files of the project, from `freezeProject`. */
  withheld?: string[] | undefined
  /** The names given with `--env-pass`. */
  passed?: string[] | undefined
  /** A command line, which may hold a secret as `--api-key VALUE` or `TOKEN=VALUE`. */
  args?: string[] | undefined
}

/**
 * The secrets that a program run in this project could see: those of the environment and of credential files. The masker
 * keeps them out of a run, and the outbound scan keeps them from leaving the store.
 */
export function knownSecrets(project: Project, sources: SecretSources = {}): KnownSecret[] {
  const { withheld = [], passed = [], args = [] } = sources
  const secrets: KnownSecret[] = []
  const add = (name: string, values: string[]) => secrets.push(...values.map((value) => ({ name, value })))
  for (const [name, value] of [...settingsIn(args), ['', args.join(' ')] as const])
    add('a secret of the command line', secretsIn(name, value))
  for (const [name, value = ''] of Object.entries(project.env)) {
    const isPassed = passed.includes(name) && !isPlace(project, value)
    add(`the value of ${name}`, [...secretsIn(name, value), ...(isPassed ? [value.trim()] : [])])
  }
  // Git usually ignores these, so a snapshot does not list them.
  const folders = new Set(['.', ...withheld.map(dirname), ...subfolders(project)])
  const envFiles = [...folders].flatMap((folder) => listEnvFiles(project, folder))
  for (const path of new Set([...withheld, ...envFiles, ...loginFiles(project)]))
    add(`a secret of ${path.replace(/^\.\//, '')}`, secretsOfFile(project, path))
  const examples = new Set(
    envFiles.filter(isTemplate).flatMap((path) => Object.values(parseEnv(readSmall(project, path)))),
  )
  const fromEnv = new Set(Object.values(project.env))
  const isPublic = (value: string) =>
    PLACEHOLDER.test(value) || project.root.includes(value) || (examples.has(value) && !fromEnv.has(value))
  return secrets.filter(({ value }) => !isPublic(value))
}

function settingsIn(args: string[]): [string, string][] {
  return args.flatMap((arg, index): [string, string][] => {
    const [, name, value] = /^-{0,2}([\w.-]+)=(.*)$/s.exec(arg) ?? []
    if (name && value) return [[name, value], ...settingsIn([value])]
    return arg.startsWith('--') ? [[arg.slice(2), args[index + 1] ?? '']] : []
  })
}

/** A passed path or address must survive in prompts and citations. */
function isPlace(project: Project, value: string): boolean {
  if (PLAIN_ADDRESS.test(value)) return true
  const exists = (path: string) => !path.includes('\0') && bestEffort(() => project.store.host.disk.lstat(path))
  const isNewFile = isAbsolute(value) && dirname(value).length > 1 && exists(dirname(value))
  return Boolean(isNewFile || exists(resolve(project.root, value)))
}

function secretsOfFile(project: Project, path: string): string[] {
  if (isTemplate(path)) return []
  const text = readSmall(project, path)
  const isEnv = /env|vars/.test(basename(path))
  const settings = isEnv ? Object.entries(parseEnv(text)) : []
  for (const [, name, double, single, bare, word, password] of text.matchAll(SETTING)) {
    settings.push([name ?? word ?? '', double ?? single ?? bare ?? password])
  }
  for (const [, password = ''] of basename(path) === '.pgpass' ? text.matchAll(PGPASS_LINE) : []) {
    settings.push(['PASS', password], ['PASS', password.replace(/\\(.)/g, '$1')])
  }
  // Under any name, a long run of letters and digits is a key. State files are full of ids that are not.
  const isRandom = (value: string) => isEnv && /(?=[A-Za-z]{0,40}\d)(?=\d{0,40}[A-Za-z])[A-Za-z\d]{12}/.test(value)
  return [
    ...settings.flatMap(([name, value = '']) => [...secretsIn(name, value), ...(isRandom(value) ? [value] : [])]),
    ...secretsIn('', text),
    ...(text.match(/^[\w+/.:$-]{24,}={0,2}(?=\r?$)/gm) ?? []).filter(
      (line) => /\d/.test(line) && !UNSET_VARIABLE.test(line),
    ),
  ]
}

/** Saved logins outside the project, which any command that an agent runs could print. */
function loginFiles({ env }: Project): string[] {
  const home = env.HOME ?? env.USERPROFILE
  if (!home) return []
  return [
    `${env.CODEX_HOME ?? `${home}/.codex`}/auth.json`,
    `${env.CLAUDE_CONFIG_DIR ?? `${home}/.claude`}/.credentials.json`,
    ...['.npmrc', '.netrc', '.pypirc', '.git-credentials', '.aws/credentials'].map((path) => `${home}/${path}`),
  ]
}

const isTemplate = (path: string) => /^\.env.*(example|sample|template|dist)/i.test(basename(path))

function listEnvFiles(project: Project, folder: string): string[] {
  const names = bestEffort(() => project.store.host.disk.list(`${project.root}/${folder}`)) ?? []
  const isCredential = (name: string) => /^(\.env([._-].+)?|.+\.env|\.envrc|\.dev\.vars|\.npmrc|\.netrc)$/i.test(name)
  return names.filter(isCredential).map((name) => `${folder}/${name}`)
}

/** Two levels, which reach `backend/` and `apps/web/`. */
function subfolders(project: Project, folder = '.', depth = 2): string[] {
  const entries = bestEffort(() => project.store.host.disk.listWithKinds(`${project.root}/${folder}`)) ?? []
  const paths = [...entries]
    .filter(([name, isFolder]) => isFolder && !name.startsWith('.') && name !== 'node_modules')
    .map(([name]) => `${folder}/${name}`)
  return depth > 1 ? paths.flatMap((path) => [path, ...subfolders(project, path, depth - 1)]) : paths
}

function readSmall(project: Project, path: string): string {
  const { disk } = project.store.host
  const bytes = bestEffort(() => {
    const real = disk.realPath(resolve(project.root, path))
    const stat = disk.lstat(real)
    return stat && isFile(stat) && stat.size <= MAX_CREDENTIAL_FILE_BYTES ? readFile(disk, real) : undefined
  })
  // Without its NUL bytes, a file that Windows PowerShell wrote as UTF-16 reads as its ASCII text.
  return new TextDecoder().decode(bytes).replaceAll('\0', '')
}
