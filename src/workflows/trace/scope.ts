import * as v from 'valibot'
import { TeaError } from '../../errors.ts'
import { openMemo } from '../../run/memo.ts'
import { type FileStat, isFile } from '../../store/disk.ts'
import { readFile } from '../../store/disk-files.ts'
import { sha256 } from '../../store/link.ts'
import { readRun } from '../../store/manifest.ts'
import type { Project } from '../../store/project.ts'
import { assertChangeable, resolveInProject } from '../../store/project-paths.ts'
import { storedRef } from '../../store/ref-names.ts'
import { readDocument } from '../../verify/criteria/document.ts'
import { identifyTarget, resolveRunKey, type Target } from '../../verify/criteria/identity.ts'
import type { RequirementDocument } from '../../verify/criteria/model.ts'
import { readTraceRequest, type TraceRequest } from '../../verify/trace/request.ts'
import { reportFolder, reportNames } from '../../verify/trace/vocabulary.ts'
import type { Settings } from './options.ts'

const SummaryOwnerSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ target_document: v.nullable(v.string()), target: v.object({ id: v.string() }) }),
)

/** Works out what is being traced, and a run key that no other document's reports have. */
export async function identifyScope(
  project: Project,
  { target: path, request }: Settings,
): Promise<{ target: Target; document: RequirementDocument | undefined }> {
  let document: RequirementDocument | undefined
  if (path !== null) {
    const bytes = readFile(project.store.host.disk, `${project.root}/${path}`)
    if (bytes.toString().trim() === '') {
      throw new TeaError('BLANK_TARGET', `The target ${path} is blank.`, {
        hint: 'Write its criteria, or name another file.',
        file: path,
      })
    }
    const { memo, save } = openMemo(project.store, 'trace-target')
    document = await memo(`${path}:${sha256(bytes)}`, () => readDocument(path, bytes))
    save()
  }
  const plain = identifyTarget({
    document,
    targetId: request.targetId ?? undefined,
    gateType: request.gateType ?? undefined,
  })
  return { target: resolveRunKey(plain, (key) => ownerOf(project, request.artifactRoot, key)), document }
}

/** Whose reports have this key: as the reports themselves say, since a fresh clone has them and no store. */
function ownerOf(
  project: Project,
  artifactRoot: string,
  key: string,
): { document: string | null; id: string } | undefined {
  const { host, state } = project.store
  const summary = `${project.root}/${reportFolder(artifactRoot)}/${reportNames(key).summary}`
  const stated = isFile(host.disk.lstat(summary))
    ? v.safeParse(SummaryOwnerSchema, readFile(host.disk, summary).toString())
    : undefined
  let owner = stated?.success ? { document: stated.output.target_document, id: stated.output.target.id } : undefined
  const published = owner ? undefined : state.refs.get(storedRef(project.scopes, `published/trace/${key}`))
  const request = published && readRun(state.objects, published.hash).request
  if (request && state.objects.has(request.hash)) owner = readTraceRequest(state.objects, request).scope
  // A document that was moved or renamed leaves its key to its successor.
  return owner && (owner.document === null || host.disk.lstat(`${project.root}/${owner.document}`)) ? owner : undefined
}

/** Refuses, before anything is spent, reports that could not be written or would replace one of the inputs. */
export function checkDestinations(project: Project, artifactRoot: string, key: string, inputs: string[]): void {
  const statOf = (path: string) => project.store.host.disk.lstat(`${project.root}/${path}`)
  const folder = resolveInProject(project, reportFolder(artifactRoot), 'The report folder')
  const taken = [...inputs]
  for (const name of Object.values(reportNames(key))) {
    const path = `${folder}/${name}`
    assertChangeable(project, path)
    const stat = statOf(path)
    const refuse = (problem: string) =>
      new TeaError('BAD_DESTINATION', `The report ${path} ${problem}.`, {
        hint: 'Move it away, or choose another --output-dir.',
        file: path,
      })
    if (stat && !isFile(stat)) throw refuse('exists and is not a regular file')
    const same = taken.find((other) => other === path || isSameFile(stat, statOf(other)))
    if (same !== undefined) throw refuse(`is the same file as ${same === path ? 'an input' : same}`)
    taken.push(path)
  }
}

export function isSameFile(a: FileStat | undefined, b: FileStat | undefined): boolean {
  return a !== undefined && a.ino === b?.ino && a.dev === b.dev
}

/** Another document with the same key may have been published while this one was being traced. */
export function assertKeyIsOwn(project: Project, { artifactRoot, scope }: TraceRequest): void {
  project.store.refresh()
  const owner = ownerOf(project, artifactRoot, scope.key)
  if (!owner?.document || !scope.document || owner.document === scope.document) return
  throw new TeaError(
    'RUN_KEY_TAKEN',
    `The reports of ${scope.key} now belong to ${owner.document}, and were not replaced.`,
    {
      hint: 'Trace again. This document will get a key of its own, and its judgements carry forward.',
    },
  )
}
