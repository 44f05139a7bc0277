import * as v from 'valibot'
import { type Hash, type Link, sha256 } from '../link.ts'
import type { Run } from '../manifest.ts'
import { HashSchema, LinkSchema, NodeValueSchema } from '../node.ts'
import { seriesOf } from '../ref-names.ts'
import { type PurgeNotice, PurgeNoticeSchema } from '../upkeep/tombstones.ts'
import type { RemoteMap } from './remote-map.ts'

/** The keys of a remote's catalogue begin with one of these. */
export const KEYS = {
  run: 'run/',
  scope: 'scope/',
  judged: 'judged/',
  document: 'document/',
  tested: 'tested/',
  failed: 'failed/',
  ref: 'ref/',
  attestation: 'attestation/',
  purge: 'purge/',
  absent: 'absent/',
} as const

/** Names the run that was pushed last, which a first push from a new machine is compared with. */
export const NEWEST_KEY = 'newest'

export const PackNameSchema = v.pipe(v.string(), v.regex(/^[0-9a-f]{32}$/))

const SizeSchema = v.pipe(v.number(), v.minValue(1))
/** A file under `pages/`, and the position and length of a page in it. */
const PagePlaceSchema = v.strictTuple([v.pipe(v.string(), v.regex(/^\w+$/)), v.number(), SizeSchema])
export type PagePlace = v.InferOutput<typeof PagePlaceSchema>

/** A page, and the place of each page that it links. */
export const StoredPageSchema = v.strictTuple([v.instance(Uint8Array), v.array(PagePlaceSchema)])

const PagePointerSchema = v.strictObject({ link: LinkSchema, place: PagePlaceSchema })
export type PagePointer = v.InferOutput<typeof PagePointerSchema>

export const ChangesSchema = v.array(v.strictTuple([v.string(), NodeValueSchema]))

/** One entry of a remote's log. */
export const RemoteEntrySchema = v.strictObject({
  type: v.literal('push'),
  number: v.number(),
  parent: v.nullable(HashSchema),
  time: v.string(),
  /** Lets a writer know its own entry when the answer to its write was lost. */
  nonce: v.string(),
  /** The root of the catalogue, a paged map. */
  catalogue: v.nullable(PagePointerSchema),
  /** The root of the index, a paged map from `objectKey` to the name of a pack. */
  index: v.nullable(PagePointerSchema),
  /** The keys of the catalogue that it set. A long list lies under `pages/`, since every client reads the newest entry. */
  changes: v.union([ChangesSchema, PagePointerSchema]),
})
export type RemoteEntry = v.InferOutput<typeof RemoteEntrySchema>

/** Under `run/ID`. */
export const RemoteRunSchema = v.strictObject({
  /** The pack that holds its manifest. */
  pack: PackNameSchema,
  uses: v.array(HashSchema),
  /** Passing through a remote does not make an imported run trusted. */
  isImported: v.boolean(),
  /** For a test run, its input tree. */
  tested: v.nullable(HashSchema),
  /** For a trace, its input tree, and the `documentKey` of each requirement file that it traced. */
  traced: v.nullable(v.strictObject({ tree: HashSchema, documents: v.array(v.string()) })),
})
export type RemoteRun = v.InferOutput<typeof RemoteRunSchema>

/** Under `attestation/RUN/KEY`: an attestation's node and its envelope. */
export const RemoteAttestationSchema = v.array(v.instance(Uint8Array))

/** The files that a remote's runs link and its packs may not hold, by hash. */
export interface Gaps {
  purged: Map<Hash, PurgeNotice>
  /** An imported run came without them. */
  absent: Map<Hash, PurgeNotice>
}

export async function readGaps(catalogue: RemoteMap): Promise<Gaps> {
  const [purged, absent] = await Promise.all([readNotices(catalogue, KEYS.purge), readNotices(catalogue, KEYS.absent)])
  return { purged, absent }
}

export async function readNotices(catalogue: RemoteMap, prefix: string): Promise<Map<Hash, PurgeNotice>> {
  return new Map((await catalogue.last(PurgeNoticeSchema, prefix)).map(([, notice]) => [notice.object, notice]))
}

/** The records of those of these runs that the remote has. */
export async function readRecords(catalogue: RemoteMap, ids: Hash[]): Promise<Map<Hash, RemoteRun>> {
  const records = await catalogue.getMany(
    RemoteRunSchema,
    ids.map((id) => KEYS.run + id),
  )
  return new Map(ids.flatMap((id, index) => (records[index] ? [[id, records[index]]] : [])))
}

/** The codec is part of it, because a file with the bytes of a node proves nothing about what that node links. */
export function objectKey({ codec, hash }: Link): string {
  return `${codec}/${hash}`
}

/** The prefix of a list of runs, in order of time. Each value is a run's id. */
export function listKey(list: 'scope' | 'judged' | 'document' | 'tested', name: string): string {
  return `${KEYS[list]}${name}\t`
}

/** Short, since each trace names all its files. Two files that share one only make a pull take more. */
export function documentKey(path: string): string {
  return sha256(path).slice(0, 8)
}

/**
 * Where a run is listed. An agent's judgements, and the results for one tree or commit, have lists of their own, so that
 * the many runs of CI cannot push them out of a scoped pull.
 */
export function listingsOf(run: Run, judgedDocuments: string[]): string[] {
  const tested = run.kind === 'run' ? [run.input.hash, run.revision ?? []].flat() : []
  const isJudged = run.kind === 'trace' && run.status === 'completed' && run.attempts.length > 0
  const lists = [
    listKey('scope', seriesOf(run)),
    ...(isJudged ? [listKey('judged', seriesOf(run))] : []),
    ...judgedDocuments.map((path) => listKey('document', documentKey(path))),
    ...tested.map((name) => listKey('tested', name)),
  ]
  const keys = lists.map((prefix) => `${prefix}${run.time}/${run.id.slice(0, 16)}`)
  return run.outcome === 'pass' ? keys : [...keys, ...tested.map((name) => KEYS.failed + name)]
}
