import { basename } from 'node:path/posix'
import { TeaError } from '../../errors.ts'
import { CONFIGURATION_FILES } from '../../run/config/configuration.ts'
import { declaredOutputs } from '../../store/declared-outputs.ts'
import { readFile } from '../../store/disk-files.ts'
import { freezeProject } from '../../store/freeze.ts'
import { readRevision } from '../../store/git.ts'
import type { Hash } from '../../store/link.ts'
import type { Run } from '../../store/manifest.ts'
import { isWithin } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { Scratch } from '../../store/scratch.ts'
import { isFileEntry } from '../../store/tree.ts'
import { diffTrees, type FileDifference } from '../../store/tree-diff.ts'
import { readDocument } from '../../verify/criteria/document.ts'
import { readTraceRequest, type TraceRequest } from '../../verify/trace/request.ts'
import { readTraceVerdict, type TraceVerdict } from '../../verify/trace/verdict.ts'
import { reportFolder } from '../../verify/trace/vocabulary.ts'
import { isCode, isRequirementsName, isRunnerConfiguration, mayHoldTests } from './file-kinds.ts'
import { documentsIn } from './ignored-documents.ts'

/** Why each of these verdicts no longer describes the project. Nothing is written. */
export async function findStaleness(project: Project, runs: Run[]): Promise<string[][]> {
  const { objects } = project.store
  const requests = runs.map((run) =>
    objects.has(run.request.hash) ? readTraceRequest(objects, run.request) : undefined,
  )
  const scratch = new Scratch(objects)
  const all = (field: 'declared' | 'ignoredFolders') => [
    ...new Set(requests.flatMap((request) => request?.[field] ?? [])),
  ]
  const declared = [...all('declared'), ...documentsIn(project, all('ignoredFolders'))]
  const { tree } = await freezeProject(project, scratch, { declared })
  const outputs = new Set(declaredOutputs(project))
  const changesSince = new Map<Hash, FileDifference[]>()
  const documents = new Map<string, Promise<boolean>>()
  const holdsCriteria = (path: string) => {
    if (!documents.has(path)) documents.set(path, readsAsRequirements(project, path))
    return documents.get(path)
  }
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
      [...diffTrees(scratch.objects, run.input, tree)].filter(({ path }) => !outputs.has(path))
    changesSince.set(run.input.hash, changes)
    const roleOf = rolesIn(request, verdict)
    const own: string[] = []
    for (const { path, change, after } of changes) {
      const mayAddCriteria = request.scope.document === null && isFileEntry(after) && isRequirementsName(path)
      const isReport = isWithin(path, reportFolder(request.artifactRoot))
      const role =
        roleOf(path) ?? (mayAddCriteria && !isReport && (await holdsCriteria(path)) ? 'requirements' : undefined)
      if (role) own.push(`${role} ${change}: ${path}`)
    }
    if (verdict.live?.records.length) {
      revision ??= readRevision(project)
      if ((await revision) !== run.revision) own.push('the revision moved, and live results are tied to one')
    }
    reasons.push(own)
  }
  return reasons
}

/** What a file is to a verdict. Undefined if the verdict would be the same whatever it held. */
function rolesIn(request: TraceRequest, verdict: TraceVerdict): (path: string) => string | undefined {
  const { criteria, inputs, oracle } = verdict
  const tests = criteria.flatMap((row) => row.tests)
  const lists: [string, string[]][] = [
    ['input', request.declared],
    ['configuration', CONFIGURATION_FILES],
    ['input', [...inputs.testDesigns, ...(inputs.nfr ? [inputs.nfr] : [])]],
    ['test helper', inputs.helpers],
    ['test', tests.map(({ file }) => file)],
    ['requirements', oracle.documents],
  ]
  const roles = new Map(lists.flatMap(([role, paths]) => paths.map((path) => [path, role] as const)))
  const hasGap =
    request.collectionMode !== 'runtime_manifest' &&
    criteria.some(({ coverage, basis }) => coverage !== 'FULL' || basis === 'live')
  // Results, live records and inferred criteria are about the product's code as it was.
  const restsOnCode =
    oracle.inferred || tests.some(({ result }) => result) || criteria.some(({ live }) => live.length > 0)
  const isTestFile = (path: string) =>
    mayHoldTests(path) ||
    (request.testDirs.some((folder) => isWithin(path, folder)) && mayHoldTests(`tests/${basename(path)}`))
  return (path) => {
    if (roles.has(path)) return roles.get(path)
    if (tests.length > 0 && isRunnerConfiguration(path)) return 'test configuration'
    if (hasGap && isTestFile(path)) return 'test'
    return restsOnCode && isCode(path) ? 'source' : undefined
  }
}

async function readsAsRequirements(project: Project, path: string): Promise<boolean> {
  try {
    return (await readDocument(path, readFile(project.store.host.disk, `${project.root}/${path}`))).criteria.length > 0
  } catch (error) {
    if (error instanceof TeaError) return true
    throw error
  }
}
