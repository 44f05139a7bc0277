import { indexBy } from '../../../maps.ts'
import { CheckSearch, whyHollow } from '../check-search.ts'
import { isWorseState, type ParsedFile, type Refinement, type SourceProject } from '../model.ts'
import { type Standing, worst } from '../standing.ts'
import { folderOf, isHelperPath } from '../test-paths.ts'
import { callOf, type Facts, type Helper, type Use, useOf, WHOLE_FILE } from './facts.ts'
import { importsOf, resolveModule } from './modules.ts'

type Project = SourceProject<Facts>

interface Found {
  path: string
  facts: Facts
  name?: string
  helper: Helper
}

/** Corrects states by what imported helpers do: assert, skip the test, or stand for `describe.skip`. */
export async function refineByHelpers(path: string, file: ParsedFile<Facts>, project: Project): Promise<Refinement[]> {
  const { facts } = file
  const limits = await limitsOn(path, facts, project)
  const refinements: Refinement[] = []
  for (const [block, own] of facts.blocks) {
    if (!own.ifAsserting) continue
    const ceiling = worst(own.ifAsserting, limits.get(block))
    const outcome = await searchOf(project).outcomeOf({ path, facts, helper: own })
    const hollow: Standing = { state: 'hollow', reason: `it ${whyHollow(outcome, own.tautology)}` }
    refinements.push(outcome === 'asserts' ? { block, ...ceiling } : { block, ...worst(hollow, ceiling), ceiling })
    limits.delete(block)
  }
  for (const [block, standing] of limits) {
    if (!isWorseState(standing.state, file.blocks[block]?.state ?? 'active')) continue
    refinements.push(block === WHOLE_FILE ? standing : { block, ...standing })
  }
  return refinements
}

/** By block index: the best state that the helpers which it calls, or is declared through, allow. */
async function limitsOn(path: string, facts: Facts, project: Project): Promise<Map<number, Standing>> {
  const limits = new Map<number, Standing>()
  for (const [index, use] of facts.uses.entries()) {
    if (!(await project.once(`skips:${folderOf(path)}:${callOf(use)}`, () => skips(path, use, project)))) continue
    const standing: Standing = { state: 'conditional', reason: `it calls ${use[1]}, which may skip it` }
    for (const block of facts.callers[index] ?? []) limits.set(block, worst(limits.get(block), standing))
  }
  for (const [block, { declaredBy = -1 }] of facts.blocks) {
    const use = facts.uses[declaredBy]
    if (!use) continue
    const declared = project.once(`declares:${folderOf(path)}:${callOf(use)}`, () => declaredState(path, use, project))
    limits.set(block, worst(limits.get(block), await declared))
  }
  return limits
}

async function declaredState(path: string, use: Use, project: Project): Promise<Standing> {
  const declares = (await findExport(path, use, project))?.helper.declares
  if (declares) return declares
  if (/^(?:test|it|describe|default)$/.test(use[1])) return { state: 'active' }
  return { state: 'conditional', reason: `it is declared through ${use[1]}, which may skip it` }
}

/** The product's code cannot skip a test, so it is not parsed to find out. */
async function skips(importer: string, start: Use, project: Project): Promise<boolean> {
  const seen = new Set<Helper>()
  const queue: [string, Use][] = [[importer, start]]
  for (const [from, use] of queue) {
    const path = await resolveModule(use[0], from, project)
    const isEntered = path && (isHelperPath(path) || /skip|unless/i.test(use[1]))
    const found = isEntered ? await findExport(from, use, project) : undefined
    if (!found || seen.has(found.helper)) continue
    if (found.helper.skips) return true
    seen.add(found.helper)
    for (const index of isTestCode(found) ? (found.helper.uses ?? []) : [])
      queue.push([found.path, found.facts.uses[index] as Use])
  }
  return false
}

function isTestCode({ path, facts }: Found): boolean {
  return facts.isTestCode || isHelperPath(path)
}

function searchOf(project: Project): CheckSearch<Found> {
  // The product's own assertions check nothing for a test, though it can catch those of a callback.
  const withoutChecks = (found: Found): Found =>
    project.once(`product:${found.path}:${found.name}`, () => ({ ...found, helper: { runs: found.helper.runs } }))
  const resolve = async (call: string, { path, facts }: Found) => {
    const use = useOf(call)
    const [from, name] = use
    const exported = from ? await findExport(path, use, project) : undefined
    const own = exported ? [isTestCode(exported) ? exported : withoutChecks(exported)] : []
    if (!name.startsWith('.')) return { found: own, isSure: name !== 'assert' }
    const methods = await project.once(`methods:${path}`, () => methodsNear(path, facts, project))
    return { found: exported ? own : methods.flatMap((byName) => byName.get(name) ?? []), isSure: false }
  }
  return project.once('javascript checks', () => new CheckSearch<Found>({ checksOf: ({ helper }) => helper, resolve }))
}

/** Page objects reach a test through fixtures and constructors, so their methods are matched by name. */
async function methodsNear(path: string, facts: Facts, project: Project): Promise<Map<string, Found[]>[]> {
  const found = [helpersIn(path, facts, project)]
  for (const helper of await helpersImportedBy(path, facts, project))
    found.push(await project.once(`methods from:${helper}`, () => methodsFrom(helper, project)))
  return found
}

/** Those of a helper and of all the helpers that it imports, which many test files share. */
async function methodsFrom(start: string, project: Project): Promise<Map<string, Found[]>> {
  const found: Found[][] = []
  const files = new Set([start])
  for (const path of files) {
    const facts = (await project.parsed(path))?.facts
    if (!facts) continue
    for (const namesakes of helpersIn(path, facts, project).values()) found.push(namesakes)
    for (const imported of await helpersImportedBy(path, facts, project)) files.add(imported)
  }
  return indexBy(found.flat(), ({ name = '' }) => [name])
}

async function helpersImportedBy(path: string, facts: Facts, project: Project): Promise<string[]> {
  return (await importsOf(path, facts, project)).filter(isHelperPath)
}

function helpersIn(path: string, facts: Facts, project: Project): Map<string, Found[]> {
  return project.once(`exports:${path}`, () =>
    indexBy(
      facts.helpers.map(([name, helper]) => ({ path, facts, name, helper })),
      ({ name }) => [name],
    ),
  )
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
  const own = helpersIn(path, facts, project).get(name)?.at(-1)
  if (own) return own
  for (const [exported, source, original] of facts.reexports) {
    if (exported !== name && exported !== '*') continue
    const found = await findExport(path, [source, exported === '*' ? name : original], project, seen)
    if (found) return found
  }
  return undefined
}
