import type { TestLevel } from './model.ts'

const TEST_FOLDER =
  /^(?:tests?|__tests?__|specs?|e2e|cypress|playwright|.+[-_.]tests?|(?:unit|integration|android|ui)tests?)$|[a-z]Tests$/i
const HELPER_FOLDER =
  /^(?:__mocks__|__fixtures__|mocks|fixtures|testing|testdata|test[-_]?(?:utils?|helpers?|support|kit|lib))$/i
const HELPER_NAME =
  /^conftest\.|(?:^|[-_.])(?:tests?|specs?|testing|testutils?|fixtures?|mocks?|matchers|po)[-_.]|^[tT]est[A-Z]|[a-z]Test(?:s|Case|Base|Utils?|Helpers?)?\./
const FOREIGN_FOLDER =
  /^(?:node_modules|bower_components|vendor|third[-_]party|site-packages|dist|testdata|__fixtures__|\..+)$/

const UNPARSED_LANGUAGES: Record<string, string> = {
  '.bats': 'Shell',
  '.c': 'C',
  '.cc': 'C++',
  '.clj': 'Clojure',
  '.coffee': 'CoffeeScript',
  '.cpp': 'C++',
  '.cxx': 'C++',
  '.dart': 'Dart',
  '.elm': 'Elm',
  '.erl': 'Erlang',
  '.exs': 'Elixir',
  '.feature': 'Gherkin',
  '.fs': 'F#',
  '.gd': 'GDScript',
  '.groovy': 'Groovy',
  '.hs': 'Haskell',
  '.hurl': 'Hurl',
  '.jl': 'Julia',
  '.kt': 'Kotlin',
  '.lua': 'Lua',
  '.m': 'Objective-C',
  '.ml': 'OCaml',
  '.nim': 'Nim',
  '.ps1': 'PowerShell',
  '.r': 'R',
  '.rb': 'Ruby',
  '.robot': 'Robot Framework',
  '.scala': 'Scala',
  '.sh': 'Shell',
  '.sol': 'Solidity',
  '.swift': 'Swift',
  '.t': 'Perl',
  '.vb': 'Visual Basic',
  '.zig': 'Zig',
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')))
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1)
}

export function extensionOf(path: string): string {
  const dot = path.lastIndexOf('.')
  return dot > path.lastIndexOf('/') ? path.slice(dot).toLowerCase() : ''
}

/** The folders that hold `path`, nearest first, down to the root, which is `''`. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = []
  for (let folder = folderOf(path); folder !== ''; folder = folderOf(folder)) folders.push(folder)
  return [...folders, '']
}

export function isInTestFolder(path: string): boolean {
  return foldersOf(path).some((folder) => TEST_FOLDER.test(folder))
}

/** Whether a file is test code rather than the product, by its folders and name. */
export function isHelperPath(path: string): boolean {
  return (
    isInTestFolder(path) || foldersOf(path).some((name) => HELPER_FOLDER.test(name)) || HELPER_NAME.test(nameOf(path))
  )
}

/** Dependencies, build output, tool folders and sample projects hold tests that are not this project's. */
export function isForeignPath(path: string): boolean {
  const folders = foldersOf(path)
  const testRoot = folders.findIndex((folder) => TEST_FOLDER.test(folder))
  return folders.some((name) => FOREIGN_FOLDER.test(name)) || (testRoot >= 0 && folders.includes('fixtures', testRoot))
}

/** The language of a file that looks like tests, where there is no parser for it. */
export function unparsedLanguageOf(path: string, isInTestDir: boolean): string | undefined {
  const language = UNPARSED_LANGUAGES[extensionOf(path)]
  if (!language) return undefined
  const isNamedAsTest = /^test[-_]|[-_.](?:tests?|spec|t)\.\w+$|[a-z](?:Tests?|Spec)\.\w+$|\.(?:bats|robot|hurl)$/
  return isInTestDir || isInTestFolder(path) || isNamedAsTest.test(nameOf(path)) ? language : undefined
}

const LEVEL_WORDS: [RegExp, TestLevel][] = [
  [/(?:^|[-_.])(?:e2e|end[-_]?to[-_]?end|acceptance|smoke|system|ui)(?:[-_.]?tests?)?$/i, 'e2e'],
  [/(?:^|[-_.])(?:api|integration|int|contracts?|functional|feature)(?:[-_.]?tests?)?$/i, 'api'],
  [/(?:^|[-_.])(?:components?|ct)(?:[-_.]?tests?)?$/i, 'component'],
  [/(?:^|[-_.])unit(?:[-_.]?tests?)?$/i, 'unit'],
  [/(?:^|[-_.])(?:performance|perf|load|benchmarks?)(?:[-_.]?tests?)?$/i, 'other'],
]

/** The level that a test file's name or folders state. `src/api/` holds the product, so only test folders count. */
export function levelOfPath(path: string): TestLevel | undefined {
  const name = nameOf(path)
  if (/(?:^|[-_.])e2e[-_.]|E2E/.test(name)) return 'e2e'
  if (/(?:^|[-_.])integration[-_.]|\.(?:int|api)\.(?:test|spec)\.|Integration(?:Tests?)?\.|[a-z]IT\./.test(name))
    return 'api'
  if (/\.unit\./.test(name)) return 'unit'
  if (/\.(?:ct|component)\.(?:test|cy)\./.test(name)) return 'component'
  const folders = foldersOf(path)
  const testRoot = folders.findIndex((folder) => TEST_FOLDER.test(folder))
  for (const folder of testRoot < 0 ? [] : folders.slice(testRoot)) {
    const level = LEVEL_WORDS.find(([pattern]) => pattern.test(folder))?.[1]
    if (level) return level
  }
  return undefined
}

/** The level in a test id such as `4.2-E2E-001`. */
export function levelOfTitle(title: string): TestLevel | undefined {
  const word = /\d-(E2E|API|INT|COMP|COMPONENT|UNIT)-\d/.exec(title)?.[1]
  if (!word) return undefined
  return word === 'E2E' ? 'e2e' : word === 'UNIT' ? 'unit' : word.startsWith('COMP') ? 'component' : 'api'
}

function foldersOf(path: string): string[] {
  return path.split('/').slice(0, -1)
}
