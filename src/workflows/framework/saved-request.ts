import { isAbsolute, join } from 'node:path'
import * as v from 'valibot'
import { TeaError } from '../../errors.ts'
import { formatJson, parseJson } from '../../parse.ts'
import { makeFolders, replaceFile } from '../../store/disk-files.ts'
import { sha256 } from '../../store/link.ts'
import { childPath } from '../../store/names.ts'
import { assertChangeable } from '../../store/project-paths.ts'
import type { Digest } from '../../verify/framework/facts.ts'
import { OPERATIONS, SCOPES, type SetupRequest } from '../../verify/framework/request.ts'
import { type Place, readRecord } from './paths.ts'

/** `cli-request-<hash>.json`: what Resume needs besides the journal. It holds nothing that ties it to one checkout. */
const SavedRequestSchema = v.object({
  schema_version: v.literal(1),
  run_id: v.string(),
  scope: v.picklist(SCOPES),
  operation: v.picklist(OPERATIONS),
  instructions_path: v.nullable(v.string()),
  instructions: v.string(),
  input_digests: v.record(v.string(), v.string()),
  input_digests_with_mode: v.optional(v.record(v.string(), v.array(v.string())), {}),
  /** Of the project's root, to recognise absolute paths that the journal holds. */
  root_sha256: v.optional(v.string()),
})
export type SavedRequest = v.InferOutput<typeof SavedRequestSchema>

export function savedRequestPath(place: Place, runId: string): string {
  return childPath(place.folder, `cli-request-${sha256(runId)}.json`)
}

export function formatSavedRequest(place: Place, runId: string, request: SetupRequest, digests: Map<string, Digest>) {
  const byInput = <T>(pick: (digest: Digest) => T) =>
    Object.fromEntries([...digests].map(([path, digest]) => [path || '.', pick(digest)]))
  const saved: SavedRequest = {
    schema_version: 1,
    run_id: runId,
    scope: request.scope,
    operation: request.operation,
    instructions_path: request.instructionsPath,
    instructions: request.instructions,
    input_digests: byInput(({ content }) => content),
    input_digests_with_mode: byInput(({ withMode }) => withMode),
    root_sha256: sha256(place.project.root),
  }
  return Buffer.from(formatJson(saved))
}

export function writeSavedRequest(place: Place, runId: string, bytes: Buffer): void {
  const { root, store } = place.project
  const path = savedRequestPath(place, runId)
  assertChangeable(place.project, path)
  makeFolders(store.host.disk, join(root, place.folder))
  replaceFile(store.host.disk, join(root, path), [bytes], { sync: true })
}

export function readSavedRequest(place: Place, journal: Pick<SavedRequest, 'run_id' | 'scope' | 'operation'>) {
  const path = savedRequestPath(place, journal.run_id)
  const bytes = readRecord(place.project, path)
  if (!bytes) return undefined
  const saved = parseJson(SavedRequestSchema, bytes, path)
  const field = (['run_id', 'scope', 'operation'] as const).find((key) => saved[key] !== journal[key])
  if (!field) return { saved, bytes }
  throw new TeaError(
    'REQUEST_MISMATCH',
    `${path} has the ${field} ${saved[field]}, but the journal has ${journal[field]}.`,
    {
      hint: 'Put back whichever was edited, or begin a new set-up.',
      file: path,
    },
  )
}

/** The starting digest of an input. A request that names it by an absolute path may come from another checkout. */
export function savedDigest(saved: SavedRequest, input: string): Digest | undefined {
  const names = Object.keys(saved.input_digests).sort((a, b) => a.length - b.length)
  const name = names.find((each) => (isAbsolute(each) ? each.endsWith(`/${input}`) : each === (input || '.')))
  const content = name === undefined ? undefined : saved.input_digests[name]
  return content === undefined ? undefined : { content, withMode: saved.input_digests_with_mode[name ?? ''] ?? [] }
}
