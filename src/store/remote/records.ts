import * as v from 'valibot'
import { HashSchema, LinkSchema, type NodeValue } from '../node.ts'

/** The keys of a remote's catalogue begin with one of these. */
export const KEYS = { run: 'run/', scope: 'scope/', ref: 'ref/', attestation: 'attestation/', purge: 'purge/' } as const

/** Names the run that was pushed last, which a first push from a new machine is compared with. */
export const NEWEST_KEY = 'newest'

export const ChangesSchema = v.array(v.strictTuple([v.string(), v.custom<NodeValue>(() => true)]))

/** One entry of a remote's log. */
export const RemoteEntrySchema = v.strictObject({
  type: v.literal('push'),
  number: v.number(),
  parent: v.nullable(HashSchema),
  time: v.string(),
  /** Lets a writer know its own entry when the answer to its write was lost. */
  nonce: v.string(),
  /** The root of the catalogue, a paged map. */
  catalogue: v.nullable(LinkSchema),
  /** The keys of the catalogue that it set. A long list lies under `pages/`, since every client reads the newest entry. */
  changes: v.union([ChangesSchema, LinkSchema]),
})
export type RemoteEntry = v.InferOutput<typeof RemoteEntrySchema>

/** Under `run/ID`. */
export const RemoteRunSchema = v.strictObject({
  /** The packs that hold all it links, less the runs it uses. */
  packs: v.array(HashSchema),
  uses: v.array(HashSchema),
  /** Passing through a remote does not make an imported run trusted. */
  isImported: v.boolean(),
})
export type RemoteRun = v.InferOutput<typeof RemoteRunSchema>

/** Under `attestation/RUN/KEY`: an attestation's node and its envelope. */
export const RemoteAttestationSchema = v.array(v.instance(Uint8Array))

/** Sorts the runs of one scope by time. Its value is the run's id. */
export function scopeKey(series: string, run?: { time: string; id: string }): string {
  return `${KEYS.scope}${series}\t${run ? `${run.time}/${run.id.slice(0, 16)}` : ''}`
}
