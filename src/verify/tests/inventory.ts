import type { Hash } from '../../store/link.ts'
import { isWithin } from '../../store/names.ts'
import { type Citation, type CitedTest, findInTests } from './citations.ts'
import { findInText } from './cited-text.ts'
import type { Test } from './model.ts'
import { type FrozenTree, languageOf, Sources } from './sources.ts'
import { readTestFile, type TestFile } from './test-file.ts'
import { isForeignPath, isHelperPath, nameOf, unparsedLanguageOf } from './test-paths.ts'

const DEFAULT_TEST_DIR = 'tests'
const STEP_DEFINITIONS = /(?:^|[/._-])steps?(?:[-_]?def\w*)?[/.]|[a-z]Step(?:s|Def\w*)\.|FeatureContext\.php$/i

export interface Inventory {
  /** The folders that were searched, where `''` is the whole project. */
  searched: string[]
  /** By path, then in source order. */
  tests: Test[]
  /** The searched files that hold tests. */
  files: Map<string, TestFile>
  /** Files with tests that lie outside the searched folders. */
  outside: { file: string; tests: number }[]
  /** Files anywhere in the project that look like tests, in a language that has no parser here. */
  unparsed: { file: string; language: string }[]
  /** Searched files that could not be read, in whole or in part. */
  problems: { file: string; line: number | null; message: string }[]
  /** Finds the test that an agent or a mapping file cites, in any file of the frozen project. */
  findCited(citation: Citation): Promise<CitedTest>
  /** The test helpers that a file uses, directly or through other helpers, by path. */
  helpersOf(file: string): Promise<{ path: string; hash: Hash }[]>
  hashOf(path: string): Hash | undefined
}

interface InventoryRequest extends FrozenTree {
  testDirs?: readonly string[]
  /** Other files are left out of the inventory, and read only as helpers or where they are cited. */
  only?: (path: string) => boolean
}

/** Finds the tests of a frozen project: in `testDirs`, else in `tests/` if there is one, else everywhere. */
export async function takeInventory(request: InventoryRequest): Promise<Inventory> {
  const sources = new Sources(request)
  const named = (request.testDirs ?? []).map((folder) => folder.replace(/^\.(?:\/|$)|\/+$/g, ''))
  const hasDefault = sources.paths.some((path) => path.startsWith(`${DEFAULT_TEST_DIR}/`))
  const searched = named.length > 0 ? [...new Set(named)] : [hasDefault ? DEFAULT_TEST_DIR : '']
  const scope = new Scope(searched)
  const inventory: Inventory = {
    searched,
    tests: [],
    files: new Map(),
    outside: [],
    unparsed: [],
    problems: [],
    findCited: (citation) => findCited(sources, scope, citation),
    helpersOf: (file) => sources.once(`helpers:${file}`, () => findHelpers(sources, scope, file)),
    hashOf: (path) => sources.hashOf(path),
  }
  for (const path of request.only ? sources.paths.filter(request.only) : sources.paths) {
    const language = scope.unparsedLanguageOf(path)
    if (language) inventory.unparsed.push({ file: path, language })
    if (!scope.mayHoldTests(path)) continue
    const file = await testFileOf(sources, scope, path)
    if (!searched.some((folder) => isWithin(path, folder))) {
      if (file.tests.length > 0) inventory.outside.push({ file: path, tests: file.tests.length })
      continue
    }
    for (const problem of file.problems) inventory.problems.push({ file: path, ...problem })
    for (const test of file.tests) inventory.tests.push(test)
    if (file.tests.length > 0) inventory.files.set(path, file)
  }
  return inventory
}

/** A folder that the user names is a test folder, whatever it is called and wherever it lies. */
class Scope {
  readonly #testDirs: string[]

  constructor(searched: string[]) {
    this.#testDirs = searched.filter((folder) => folder !== '').sort((a, b) => b.length - a.length)
  }

  mayHoldTests(path: string): boolean {
    const language = languageOf(path)
    if (!language) return false
    const fits = language.mayHoldTests(path) || (this.#isNamed(path) && language.mayHoldTests(`tests/${nameOf(path)}`))
    return fits && !this.#isForeign(path)
  }

  unparsedLanguageOf(path: string): string | undefined {
    const language = unparsedLanguageOf(path, this.#isNamed(path))
    return language && !this.#isForeign(path) ? language : undefined
  }

  isHelper(path: string): boolean {
    return this.#isNamed(path) || (languageOf(path)?.isHelper?.(path) ?? isHelperPath(path))
  }

  #isNamed(path: string): boolean {
    return this.#testDirs.some((folder) => isWithin(path, folder))
  }

  #isForeign(path: string): boolean {
    const folder = this.#testDirs.find((each) => isWithin(path, each))
    return isForeignPath(folder ? `tests${path.slice(folder.length)}` : path)
  }
}

function testFileOf(sources: Sources, scope: Scope, path: string): Promise<TestFile> {
  const misplaced = { state: 'excluded', reason: 'its file is not where a runner looks for tests' } as const
  return sources.once(`file:${path}`, () =>
    readTestFile(sources, path, scope.mayHoldTests(path) ? undefined : misplaced),
  )
}

async function findCited(sources: Sources, scope: Scope, citation: Citation): Promise<CitedTest> {
  const file = sources.has(citation.file)
    ? citation.file
    : citation.file.replaceAll('\\', '/').replace(/^(?:\.\/)+/, '')
  if (!sources.has(file)) return { kind: 'missing', reason: `${file} is not in the frozen project` }
  if (languageOf(file)) return findInTests(await testFileOf(sources, scope, file), citation)
  if (!scope.unparsedLanguageOf(file)) return { kind: 'missing', reason: `${file} is not a test file` }
  const hasSteps = () => sources.paths.some((path) => STEP_DEFINITIONS.test(path))
  if (file.endsWith('.feature') && !sources.once('has steps', hasSteps)) {
    return { kind: 'missing', reason: `${file} is not a test, since the project has no step definitions to run it` }
  }
  const text = sources.once(`text:${file}`, () => sources.text(file))
  if ('refusal' in text) return { kind: 'missing', reason: `${file} cannot be read. ${text.refusal}` }
  return findInText(text.value, { ...citation, file })
}

async function findHelpers(sources: Sources, scope: Scope, file: string): Promise<{ path: string; hash: Hash }[]> {
  const found = new Set([file])
  for (const path of found) {
    const imports = await sources.once(`imports:${path}`, async () => {
      const parsed = languageOf(path) ? await sources.parsed(path) : null
      return (parsed && (await languageOf(path)?.imports?.(path, parsed, sources))) ?? []
    })
    for (const imported of imports) if (sources.has(imported) && scope.isHelper(imported)) found.add(imported)
  }
  found.delete(file)
  return [...found].sort().map((path) => ({ path, hash: sources.hashOf(path) ?? '' }))
}
