import { isWorseState, type ParsedFile, type Refinement, type SourceProject } from '../model.ts'
import type { Standing } from '../standing.ts'
import { isHelperPath } from '../test-paths.ts'
import type { Calls, Facts, Helper, Use } from './facts.ts'
import { resolveModule } from './modules.ts'

type Project = SourceProject<Facts>

interface Found {
  path: string
  facts: Facts
  helper: Helper
}

/** Corrects states by what imported helpers do: assert, skip the test, or stand for `describe.skip`. */
export async function refineByHelpers(path: string, file: ParsedFile<Facts>, project: Project): Promise<Refinement[]> {
  const { facts } = file
  const refinements: Refinement[] = []
  const skipping: boolean[] = []
  for (const use of facts.uses) skipping.push(await skips(path, use, project))
  const hasSkipper = skipping.includes(true)
  for (const key in facts.blocks) {
    const calls = facts.blocks[key]
    if (!calls || !(hasSkipper || calls.ifAsserting || calls.declaredBy !== undefined)) continue
    const block = key === 'file' ? undefined : file.blocks[Number(key)]
    let standing: Standing = block ?? { state: 'active' }
    if (calls.ifAsserting && (await asserts(path, facts, calls, project))) standing = calls.ifAsserting
    const limits: Standing[] = []
    const skipper = facts.uses[calls.uses?.find((index) => skipping[index]) ?? -1]
    if (skipper) limits.push({ state: 'conditional', reason: `it calls ${skipper[1]}, which may skip it` })
    const declarer = facts.uses[calls.declaredBy ?? -1]
    if (declarer) limits.push(await declaredState(path, declarer, project))
    for (const limit of limits) if (isWorseState(limit.state, standing.state)) standing = limit
    if (standing.state === (block?.state ?? 'active')) continue
    refinements.push({ ...(block && { block: Number(key) }), state: standing.state, reason: standing.reason })
  }
  return refinements
}

async function declaredState(path: string, use: Use, project: Project): Promise<Standing> {
  const declares = (await findExport(path, use, project))?.helper.declares
  if (declares) return declares
  if (/^(?:test|it|describe|default)$/.test(use[1])) return { state: 'active' }
  return { state: 'conditional', reason: `it is declared through ${use[1]}, which may skip it` }
}

/** The product's code cannot skip a test, so it is not parsed to find out. */
function skips(importer: string, use: Use, project: Project): Promise<boolean> {
  return reaches(importer, [use], project, {
    enters: (path, name) => isHelperPath(path) || /skip|unless/i.test(name),
    holds: ({ helper }) => helper.skips === true,
  })
}

async function asserts(path: string, facts: Facts, calls: Calls, project: Project): Promise<boolean> {
  const uses = usesOf(facts, calls)
  for (const use of uses) {
    if (/^(?:assert|expect)/.test(use[1]) && !(await findExport(path, use, project))) return true
  }
  const holds = (found: Found) => found.helper.asserts === true && (found.facts.isTestCode || isHelperPath(found.path))
  if (await reaches(path, uses, project, { enters: () => true, holds })) return true
  const methods = calls.methods?.length
    ? await project.once(`methods:${path}`, () => assertingMethods(path, project))
    : null
  return calls.methods?.some((name) => methods?.has(`.${name}`)) ?? false
}

interface Search {
  enters(path: string, name: string): boolean
  holds(found: Found): boolean
}

async function reaches(importer: string, uses: Use[], project: Project, search: Search): Promise<boolean> {
  const seen = new Set<Helper>()
  const queue = uses.map((use): [string, Use] => [importer, use])
  for (const [from, use] of queue) {
    const path = await resolveModule(use[0], from, project)
    const found = path && search.enters(path, use[1]) ? await findExport(from, use, project) : undefined
    if (!found || seen.has(found.helper)) continue
    if (search.holds(found)) return true
    seen.add(found.helper)
    if (!found.facts.isTestCode && !isHelperPath(found.path)) continue
    for (const next of usesOf(found.facts, found.helper)) queue.push([found.path, next])
  }
  return false
}

/** Page objects reach a test through fixtures and constructors, so their methods are matched by name. */
async function assertingMethods(path: string, project: Project): Promise<Set<string>> {
  const names = new Set<string>()
  const files = new Set([path])
  for (const file of files) {
    const facts = (await project.parsed(file))?.facts
    for (const [name, helper] of facts?.helpers ?? []) if (helper.asserts) names.add(name)
    for (const specifier of facts?.imports ?? []) {
      const imported = await resolveModule(specifier, file, project)
      if (imported && isHelperPath(imported)) files.add(imported)
    }
  }
  return names
}

async function findExport(
  importer: string,
  use: Use,
  project: Project,
  seen = new Set<string>(),
): Promise<Found | undefined> {
  const [from, name] = use
  const path = await resolveModule(from, importer, project)
  if (!path || seen.has(`${path}:${name}`)) return undefined
  seen.add(`${path}:${name}`)
  const facts = (await project.parsed(path))?.facts
  if (!facts) return undefined
  const helper = project.once(`exports:${path}`, () => new Map(facts.helpers)).get(name)
  if (helper) return { path, facts, helper }
  for (const [exported, source, original] of facts.reexports) {
    if (exported !== name && exported !== '*') continue
    const found = await findExport(path, [source, exported === '*' ? name : original], project, seen)
    if (found) return found
  }
  return undefined
}

function usesOf(facts: Facts, calls: Calls): Use[] {
  return (calls.uses ?? []).map((index) => facts.uses[index]).filter((use) => use !== undefined)
}
