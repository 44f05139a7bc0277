import { indexBy } from '../../../maps.ts'
import { CheckSearch, whyHollow } from '../check-search.ts'
import type { ParsedFile, Refinement, SourceProject } from '../model.ts'
import { ACTIVE, type Standing, worst } from '../standing.ts'
import { folderOf, isHelperPath } from '../test-paths.ts'
import { callOf, type Facts, type Helper, type Use, useOf } from './facts.ts'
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
  const refinements: Refinement[] = []
  const skipping: boolean[] = []
  for (const use of facts.uses)
    skipping.push(await project.once(`skips:${folderOf(path)}:${callOf(use)}`, () => skips(path, use, project)))
  const hasSkipper = skipping.includes(true)
  for (const key in facts.blocks) {
    const calls = facts.blocks[key]
    if (!calls || !(hasSkipper || calls.ifAsserting || calls.declaredBy !== undefined)) continue
    const block = key === 'file' ? undefined : file.blocks[Number(key)]
    let standing: Standing = block ?? ACTIVE
    if (calls.ifAsserting) {
      const outcome = await searchOf(project).outcomeOf({ path, facts, helper: calls })
      if (outcome === 'asserts') standing = calls.ifAsserting
      else if (standing.state === 'hollow')
        standing = { state: 'hollow', reason: `it ${whyHollow(outcome, calls.tautology)}` }
    }
    const limits: Standing[] = []
    const skipper = facts.uses[calls.uses?.find((index) => skipping[index]) ?? -1]
    if (skipper) limits.push({ state: 'conditional', reason: `it calls ${skipper[1]}, which may skip it` })
    const declarer = facts.uses[calls.declaredBy ?? -1]
    if (declarer) limits.push(await declaredState(path, declarer, project))
    standing = worst(standing, ...limits)
    if (standing === (block ?? ACTIVE) || (!block && standing.state === 'active')) continue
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
