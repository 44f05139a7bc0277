import { posix } from 'node:path'
import type { SourceProject } from '../../model.ts'
import { foldersAbove } from '../../test-paths.ts'
import { evaluate } from '../shared/expression.ts'
import { covers, within } from '../shared/paths.ts'
import { readSettings, type Settings } from '../shared/settings.ts'

/** Each option as a list of words. */
export type PytestOptions = Record<string, string[]>

const FILES = ['pytest.toml', '.pytest.toml', 'pytest.ini', '.pytest.ini', 'pyproject.toml', 'tox.ini', 'setup.cfg']
const NOT_SEARCHED = ['*.egg', '.*', '_darcs', 'build', 'CVS', 'dist', 'node_modules', 'venv']

/** The nearest configuration above a file, in pytest's order of preference. */
export async function findPytestSettings(
  project: SourceProject<unknown>,
  path: string,
): Promise<Settings<PytestOptions> | undefined> {
  for (const folder of foldersAbove(path)) {
    for (const name of FILES) {
      const settings = await readSettings(project, within(folder, name), (text) => optionsIn(text, name))
      if (settings) return settings
    }
  }
  return undefined
}

async function optionsIn(text: string, name: string): Promise<PytestOptions | undefined> {
  const isOwn = name.includes('pytest')
  if (!isOwn && !text.includes('pytest')) return undefined
  let table: object | undefined
  if (name.endsWith('.toml')) {
    type Table = { pytest?: { ini_options?: object } }
    const document = (await import('smol-toml')).parse(text) as Table & { tool?: Table }
    const { pytest } = (isOwn ? document : document.tool) ?? {}
    table = pytest?.ini_options ?? pytest
  } else table = iniSection(text, name === 'setup.cfg' ? 'tool:pytest' : 'pytest')
  if (!table) return isOwn ? {} : undefined
  const entries = Object.entries(table).map(([key, value]) => [
    key,
    Array.isArray(value) ? value.map(String) : words(String(value)),
  ])
  return Object.fromEntries(entries)
}

function iniSection(text: string, name: string): object | undefined {
  const section = text.split(/^(?=\[)/m).find((part) => part.startsWith(`[${name}]`))
  const entries = section?.replace(/^[ \t]*[#;].*\n?/gm, '').matchAll(/^(\w+)[ \t]*[=:](.*(?:\n(?:[ \t].*)?$)*)/gm)
  return entries && Object.fromEntries([...entries].map(([, key, value]) => [key, value]))
}

function words(text: string): string[] {
  return (text.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'))
}

/** The values that `addopts` gives to a flag. */
function valuesOf({ addopts = [] }: PytestOptions, flag: string): string[] {
  const joined = flag.startsWith('--') ? `${flag}=` : flag
  return addopts.flatMap((word, index) => {
    if (word === flag) return addopts[index + 1] ?? []
    return word.startsWith(joined) ? word.slice(joined.length).replace(/^\s*["']?|["']$/g, '') : []
  })
}

/** Whether a name fits `python_classes` or `python_functions`, whose entries are prefixes or globs. */
export function fitsName(patterns: string[], name: string): boolean {
  return patterns.some((pattern) => name.startsWith(pattern) || covers(pattern, name))
}

export interface Item {
  /** From the folder that pytest is run in. */
  path: string
  /** Its classes, outermost first, and its function. */
  names: string[]
  markers: string[]
  isUnittest: boolean
}

/** The option that keeps a plain `pytest` from collecting a file. `path` is from the folder that it is run in. */
export function optionAgainstFile(path: string, isUnittest: boolean, options: PytestOptions): string | undefined {
  const { testpaths = [], norecursedirs = NOT_SEARCHED } = options
  // Without that option, unittest and Django collect more files than pytest does.
  const { python_files = ['test_*.py', '*_test.py', ...(isUnittest ? ['test*.py'] : [])] } = options
  const roots = testpaths.map((root) => within(root))
  const root = roots.find((glob) => covers(glob, path))
  if (roots.length > 0 && root === undefined) return 'testpaths'
  const fits = (glob: string, candidate: string) =>
    glob.includes('/') ? covers(`**/${within(glob)}`, candidate) : covers(glob, posix.basename(candidate))
  if (root !== path && !python_files.some((glob) => fits(glob, path))) return 'python_files'
  const searched = foldersAbove(path).filter((above) => above.length > (root?.length ?? 0))
  if (searched.some((above) => norecursedirs.some((glob) => fits(glob, above)))) return 'norecursedirs'
  if (valuesOf(options, '--ignore').some((ignored) => covers(within(ignored), path))) return '--ignore'
  const isIgnored = (glob: string) => covers(within(glob), path, true) || covers(glob, `root/${path}`, true)
  return valuesOf(options, '--ignore-glob').some(isIgnored) ? '--ignore-glob' : undefined
}

/** The option that keeps a plain `pytest` from running a test of a file that it collects. */
export function optionAgainstTest(item: Item, options: PytestOptions): string | undefined {
  const { python_functions = ['test'], addopts } = options
  if (!fitsName(item.isUnittest ? ['test', 'runTest'] : python_functions, item.names.at(-1) ?? ''))
    return 'python_functions'
  if (!addopts) return undefined
  const id = [item.path, ...item.names].join('::')
  if (valuesOf(options, '--deselect').some((prefix) => id.startsWith(prefix))) return '--deselect'
  const rejects = (flag: string, has: (word: string) => boolean) => {
    const expression = valuesOf(options, flag).at(-1)
    return expression?.trim() && evaluate(expression, has) !== true ? `${flag} "${expression}"` : undefined
  }
  const keywords = [id, ...item.markers].join(' ').toLowerCase()
  return (
    rejects('-m', (word) => item.markers.includes(word)) ??
    rejects('-k', (word) => keywords.includes(word.toLowerCase()))
  )
}
