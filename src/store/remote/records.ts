import * as v from 'valibot'
import type { Run } from '../manifest.ts'
import { HashSchema, LinkSchema, NodeValueSchema } from '../node.ts'
import { seriesOf } from '../ref-names.ts'

/** The keys of a remote's catalogue begin with one of these. */
export const KEYS = {
  run: 'run/',
  scope: 'scope/',
  judged: 'judged/',
  tested: 'tested/',
  ref: 'ref/',
  attestation: 'attestation/',
  purge: 'purge/',
  absent: 'absent/',
} as const

/** Names the run that was pushed last, which a first push from a new machine is compared with. */
export const NEWEST_KEY = 'newest'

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
  /** For a test run, its input tree. */
  tested: v.nullable(HashSchema),
})
export type RemoteRun = v.InferOutput<typeof RemoteRunSchema>

/** Under `attestation/RUN/KEY`: an attestation's node and its envelope. */
export const RemoteAttestationSchema = v.array(v.instance(Uint8Array))

/** The prefix of a list of runs, in order of time. Each value is a run's id. */
export function listKey(list: 'scope' | 'judged' | 'tested', name: string): string {
  return `${KEYS[list]}${name}\t`
}

/**
 * Where a run is listed. An agent's judgements and the results for one tree have lists of their own, so that the many
 * runs of CI cannot push them out of a scoped pull.
 */
export function listingsOf(run: Run): string[] {
  const lists = [listKey('scope', seriesOf(run))]
  if (run.kind === 'run') lists.push(listKey('tested', run.input.hash))
  if (run.kind === 'trace' && run.status === 'completed' && run.attempts.length > 0)
    lists.push(listKey('judged', seriesOf(run)))
  return lists.map((prefix) => `${prefix}${run.time}/${run.id.slice(0, 16)}`)
}
