import type { Hash, Link } from '../store/link.ts'
import type { PublishedFile, RunKind } from '../store/manifest.ts'
import type { ObjectReader } from '../store/objects.ts'

/**
 * Derives a run's verdict and reports. It is a pure function of the evidence: it reads no project file, clock,
 * environment or process, and the same evidence gives the same bytes on any machine, in any locale.
 */
export interface Judge<Verdict = unknown> {
  /** Names these rules, such as `trace/1`. It changes whenever the same evidence could be judged differently. */
  rules: string
  judge(evidence: Evidence): Promise<Judgement<Verdict>>
}

/** All that a judge may look at. The links are those of the run's manifest. */
export interface Evidence {
  objects: ObjectReader
  /** The id of the start record, which reports cite because they cannot hold the id of their own run. */
  start: Hash
  startedAt: string
  kind: RunKind
  key: string
  revision: string | null
  request: Link
  input: Link
  context: Link
  attempts: Link[]
  after: Link | null
  uses: Link[]
  memo: Memo
}

/**
 * Remembers a JSON result under a key that holds the hash of everything it was computed from. A replay remembers
 * nothing, so a judge must come to the same result either way.
 */
export type Memo = <T>(key: string, compute: () => T | Promise<T>) => Promise<T>

export interface Judgement<Verdict = unknown> {
  /** `failed` if the evidence was rejected or shows that the work was not done. */
  status: 'completed' | 'failed'
  /** The verdict in a word, for listings. */
  outcome: string | null
  /** Stored as `verdict.json`. Paths in it are project-relative. */
  verdict: Verdict
  /** The run's `output/` folder, by path. */
  outputs: Record<string, string | Uint8Array>
  publishes: PublishedFile[]
}
