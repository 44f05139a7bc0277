import type { Hash } from '../../store/link.ts'
import type { FileLabels } from '../links/model.ts'
import { type Block, isWorseState, type ParseProblem, type Refinement, type Test, type TestLevel } from './model.ts'
import { languageOf, type Sources } from './sources.ts'
import { ACTIVE, type Standing, worst } from './standing.ts'
import { levelOfPath, levelOfTitle } from './test-paths.ts'

export interface TestFile {
  path: string
  hash: Hash
  tests: Test[]
  /** What the titles and comments of `tests` say. */
  labels: FileLabels
  problems: (ParseProblem | { line: null; message: string })[]
}

interface Context {
  title: string
  suites: string[]
  level: TestLevel | undefined
  /** The `suites` of the blocks in it. */
  titles: string[] | undefined
}

const NO_LABELS: FileLabels = { labellings: [], ofTests: [], header: { stories: [], isAside: false, claims: [] } }

/** The tests of one file, each in its final state. `limit` is the best state that any of them can have. */
export async function readTestFile(sources: Sources, path: string, limit?: Refinement): Promise<TestFile> {
  const file: TestFile = {
    path,
    hash: sources.hashOf(path) ?? '',
    tests: [],
    labels: NO_LABELS,
    problems: [],
  }
  const reading = await sources.source(path)
  if ('refusal' in reading) return { ...file, problems: [{ line: null, message: reading.refusal }] }
  const { parsed, labels } = reading.value
  const language = languageOf(path)
  file.problems = parsed.problems
  if (!labels || !language) return file

  const refinements = [...((await language.refine?.(path, parsed, sources)) ?? [])]
  if (parsed.problems.length > 0) refinements.push({ state: 'excluded', reason: 'its file has a syntax error' })
  if (limit) refinements.push(limit)
  const standings = settleStates(parsed.blocks, refinements)
  const fileLevel = levelOfPath(path) ?? parsed.level ?? 'unit'
  const contexts: Context[] = []
  for (const block of parsed.blocks) {
    const index = contexts.length
    const outer = block.parent === undefined ? undefined : contexts[block.parent]
    if (outer) outer.titles ??= [...outer.suites, outer.title]
    const suites = outer?.titles ?? []
    const level = block.level ?? levelOfTitle(block.title) ?? outer?.level
    contexts.push({ title: block.title, suites, level, titles: undefined })
    if (block.kind === 'suite') continue
    const { state, reason } = standings[index] ?? block
    file.tests.push({
      file: path,
      line: block.line,
      endLine: block.endLine,
      language: language.name,
      title: block.title,
      name: block.name ?? null,
      suites,
      tags: block.tags ?? [],
      cases: block.cases ?? null,
      level: level ?? fileLevel,
      state,
      reason: state === 'active' ? null : (reason ?? null),
    })
  }
  return { ...file, labels }
}

function settleStates(blocks: Block[], refinements: Refinement[]): Standing[] {
  if (refinements.length === 0 && blocks.every(({ state }) => state === 'active')) return blocks
  const own: Refinement[] = [...blocks]
  let limit = ACTIVE
  for (const refinement of refinements) {
    if (refinement.block === undefined) limit = worst(limit, refinement)
    else own[refinement.block] = refinement
  }
  const handedDown: Standing[] = []
  const settled = own.map((standing, index) => {
    const parent = blocks[index]?.parent
    const inherited = (parent === undefined ? undefined : handedDown[parent]) ?? limit
    handedDown.push(worst(assertsNothing(standing) ? standing.ceiling : standing, inherited))
    return worst(standing, inherited)
  })
  // A test that only runs subtests is as good as the best of them. Children follow their parents, so go backwards.
  const bestSubtest: (Standing | undefined)[] = []
  for (let index = blocks.length - 1; index >= 0; index--) {
    const block = blocks[index] as Block
    const lifted = assertsNothing(own[index] ?? block) ? bestSubtest[index] : undefined
    const standing = lifted ?? settled[index] ?? block
    settled[index] = standing
    const offered = block.kind === 'test' ? standing : bestSubtest[index]
    if (block.parent === undefined || !offered) continue
    const best = bestSubtest[block.parent]
    if (!best || isWorseState(best.state, offered.state)) bestSubtest[block.parent] = offered
  }
  return settled
}

function assertsNothing({ state }: Standing): boolean {
  return state === 'hollow' || state === 'empty'
}
