import { basename } from 'node:path/posix'
import { CONFIGURATION_FILES } from '../../run/config/configuration.ts'
import { isWithin } from '../../store/names.ts'
import type { FileDifference } from '../../store/tree-diff.ts'
import { languageOf } from '../../verify/tests/sources.ts'
import { unparsedLanguageOf } from '../../verify/tests/test-paths.ts'
import { judgementKey } from '../../verify/trace/judgements.ts'
import type { TraceRequest } from '../../verify/trace/request.ts'
import type { TracedCriterion, TraceVerdict } from '../../verify/trace/verdict.ts'
import { isCode, isRunnerConfiguration, isTestDesign } from './file-kinds.ts'
import type { Present } from './present.ts'
import type { Links } from './present-links.ts'

/** The changes that bear on a verdict, each with the part that its file plays. */
export async function describeChanges(
  present: Present,
  request: TraceRequest,
  verdict: TraceVerdict,
  changes: FileDifference[],
): Promise<string[]> {
  const { criteria, inputs, oracle } = verdict
  const now = await present.linksFor(request)
  const isStatic = request.collectionMode !== 'runtime_manifest'
  const { relinked, hasOpenGap } = compareLinks(isStatic ? criteria : [], now)
  const tests = criteria.flatMap((row) => row.tests)
  const lists: [string, string[]][] = [
    ['input', [...request.declared, ...inputs.testDesigns, ...(inputs.nfr ? [inputs.nfr] : [])]],
    ['configuration', CONFIGURATION_FILES],
    ['likely test', criteria.flatMap(({ suggestions }) => suggestions.map(({ file }) => file))],
    ['test helper', inputs.helpers],
    ['test', [...tests.map(({ file }) => file), ...relinked.map(({ file }) => file)]],
    [
      'requirements',
      [...oracle.documents, ...(request.scope.document === null ? now.documentsOf(request.targetId) : [])],
    ],
  ]
  const roles = new Map(lists.flatMap(([role, paths]) => paths.map((path) => [path, role] as const)))
  // Results, live records and inferred criteria are about the product's code as it was.
  const restsOnCode =
    oracle.inferred || tests.some(({ result }) => result) || criteria.some(({ live }) => live.length > 0)
  const isTestFile = (path: string) =>
    mayHoldTests(path) ||
    (request.testDirs.some((folder) => isWithin(path, folder)) && mayHoldTests(`tests/${basename(path)}`))
  const roleOf = (path: string) => {
    if (roles.has(path)) return roles.get(path)
    if (tests.length > 0 && isRunnerConfiguration(path)) return 'test configuration'
    if (request.scope.document === null && isWithin(path, request.artifactRoot) && isTestDesign(path)) return 'input'
    if (hasOpenGap && isTestFile(path)) return 'test'
    return restsOnCode && isCode(path) ? 'source' : undefined
  }
  const reasons = changes.flatMap(({ path, change }) => (roleOf(path) ? [`${roleOf(path)} ${change}: ${path}`] : []))
  // Another story can make a label ambiguous, and a setting can exclude a test, with no file of this scope changed.
  return reasons.length > 0
    ? reasons
    : [...new Set(relinked.map(({ id, file }) => `the link of ${id} changed: ${file}`))]
}

function mayHoldTests(path: string): boolean {
  return languageOf(path)?.mayHoldTests(path) ?? unparsedLanguageOf(path, false) !== undefined
}

/** The labels that a trace would now read otherwise, and whether there is a gap that any test at all might close. */
function compareLinks(criteria: TracedCriterion[], now: Links) {
  const relinked: { id: string; file: string }[] = []
  let hasOpenGap = false
  const signed = (tests: { file: string; title: string; state: string }[]) =>
    new Map(tests.map(({ file, title, state }) => [JSON.stringify([file, title, state]), file]))
  for (const { id, basis, coverage, source, story, hash, tests } of criteria) {
    const isLabelled = basis === 'declared' || basis === 'none'
    const linked = isLabelled && source && now.tests.get(judgementKey({ path: source.file, story, hash }))
    if (!linked) {
      hasOpenGap ||= basis === 'live' || (coverage !== 'FULL' && basis !== 'mapped')
      continue
    }
    const [before, after] = [signed(tests), signed(linked)]
    for (const [key, file] of [...before, ...after]) if (before.has(key) !== after.has(key)) relinked.push({ id, file })
  }
  return { relinked, hasOpenGap }
}
