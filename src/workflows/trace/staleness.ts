import { basename } from 'node:path/posix'
import { CONFIGURATION_FILES } from '../../run/config/configuration.ts'
import { declaredOutputs } from '../../store/declared-outputs.ts'
import { readRevision } from '../../store/git.ts'
import type { Hash } from '../../store/link.ts'
import type { Run } from '../../store/manifest.ts'
import { isWithin } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { diffTrees, type FileDifference } from '../../store/tree-diff.ts'
import { judgementKey } from '../../verify/trace/judgements.ts'
import { readTraceRequest, type TraceRequest } from '../../verify/trace/request.ts'
import { readTraceVerdict, type TracedCriterion, type TraceVerdict } from '../../verify/trace/verdict.ts'
import { isCode, isRunnerConfiguration, isTestDesign, mayHoldTests } from './file-kinds.ts'
import { findNewerEvidence } from './newer-evidence.ts'
import { type Links, type Present, readPresent } from './present.ts'

/** Why each of these verdicts no longer describes the project. Nothing is written. */
export async function findStaleness(project: Project, runs: Run[]): Promise<string[][]> {
  const { objects } = project.store
  const requests = runs.map((run) =>
    objects.has(run.request.hash) ? readTraceRequest(objects, run.request) : undefined,
  )
  const present = await readPresent(
    project,
    requests.filter((request) => request !== undefined),
  )
  const contradictionsOf = findNewerEvidence(project, present, runs)
  const outputs = new Set(declaredOutputs(project))
  const changesSince = new Map<Hash, FileDifference[]>()
  let revision: Promise<string | null> | undefined

  const reasons: string[][] = []
  for (const [index, run] of runs.entries()) {
    const request = requests[index]
    const verdict = run.verdict && objects.has(run.verdict.hash) ? readTraceVerdict(objects, run) : undefined
    if (!request || !verdict) {
      reasons.push(['its request or verdict is no longer in the store'])
      continue
    }
    const changes =
      changesSince.get(run.input.hash) ??
      [...diffTrees(present.objects, run.input, present.tree)].filter(({ path }) => !outputs.has(path))
    changesSince.set(run.input.hash, changes)
    const own = changes.length > 0 ? await describeChanges(present, request, verdict, changes) : []
    if (verdict.live?.records.length) {
      revision ??= readRevision(project)
      if ((await revision) !== run.revision) own.push('the revision moved, and live results are tied to one')
    }
    reasons.push([...own, ...(await contradictionsOf(run, request, verdict))])
  }
  return reasons
}

async function describeChanges(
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
