import { isDeepStrictEqual } from 'node:util'
import { TeaError } from '../errors.ts'
import type { Hash, Link } from '../store/link.ts'
import { type Run, runLink, StartRecordSchema } from '../store/manifest.ts'
import { ObjectError, type ObjectReader, type ObjectState } from '../store/objects.ts'
import { runRoot } from '../store/run-files.ts'
import { Scratch } from '../store/scratch.ts'
import { walkTree } from '../store/tree.ts'
import { diffTrees } from '../store/tree-diff.ts'
import type { Judge } from '../verify/judge.ts'
import { NO_MEMO } from './memo.ts'
import { type Ending, endingOf } from './record.ts'

export interface Replay {
  match: boolean
  recorded: ReplayedVerdict
  /** Null if the run could not be judged again. */
  derived: ReplayedVerdict | null
  /** Why it does not match: the run was judged by other `rules`, or its `evidence` is gone or gives another verdict. */
  cause: 'rules' | 'evidence' | null
  differences: string[]
  /** What could no longer be checked. */
  unchecked: { object: Hash; state: ObjectState; paths: string[] }[]
}

/** Both sides have the same fields, so that they are equal exactly when the replay derived what was recorded. */
export interface ReplayedVerdict extends Pick<Ending, 'status' | 'outcome' | 'rules'> {
  verdict: Hash | null
  output: Hash
}

/**
 * Rehashes all that a run links, and judges it again from objects alone, with no cache. `intact` holds the objects that
 * the caller has only just hashed.
 */
export async function replayRun(
  objects: ObjectReader,
  run: Run,
  judge: Judge,
  intact: ReadonlySet<Hash> = new Set(),
): Promise<Replay> {
  const recorded = summarise(run)
  const unchecked = await findUnchecked(objects, run, intact)
  const differences: string[] = []
  let derived: Ending | undefined
  try {
    const start = objects.readNode(StartRecordSchema, run.start)
    const frozen = ['kind', 'key', 'request', 'input', 'revision'] as const
    for (const field of frozen)
      if (!isDeepStrictEqual(start[field], run[field])) differences.push(`${field} is not what was frozen`)
    const scratch = new Scratch(objects)
    if (run.rules === null) {
      // It never reached a verdict, so all there is to check is that it claims none.
      derived = { ...run, status: run.status === 'completed' ? 'failed' : run.status, outcome: null, publishes: [] }
    } else {
      const { kind, key, revision, request, input, context, attempts, after, uses } = run
      const evidence = { kind, key, revision, request, input, context, attempts, after, uses }
      const judgement = await judge.judge({
        ...evidence,
        objects,
        start: run.start.hash,
        startedAt: start.time,
        memo: NO_MEMO,
      })
      derived = endingOf(scratch, judge.rules, judgement)
    }
    for (const field of ['status', 'outcome', 'verdict', 'publishes'] as const) {
      if (!isDeepStrictEqual(run[field], derived[field])) differences.push(field === 'verdict' ? 'verdict.json' : field)
    }
    for (const { path } of diffTrees(scratch.objects, run.output, derived.output)) differences.push(`output/${path}`)
  } catch (error) {
    if (!(error instanceof TeaError)) throw error
    if (!(error instanceof ObjectError && unchecked.length > 0)) differences.push(error.message)
  }
  const match = derived !== undefined && differences.length === 0 && unchecked.length === 0
  const hasOtherRules = unchecked.length === 0 && run.rules !== null && run.rules !== judge.rules
  const cause = match ? null : hasOtherRules ? 'rules' : 'evidence'
  return { match, recorded, derived: derived ? summarise(derived) : null, cause, differences, unchecked }
}

function summarise({ status, outcome, rules, verdict, output }: Ending): ReplayedVerdict {
  return { status, outcome, rules, verdict: verdict?.hash ?? null, output: output.hash }
}

async function findUnchecked(objects: ObjectReader, run: Run, intact: ReadonlySet<Hash>): Promise<Replay['unchecked']> {
  const unchecked = new Map<Hash, Replay['unchecked'][number]>()
  const isIntact = (link: Link) => {
    const state = objects.state(link)
    if (state !== 'intact') unchecked.set(link.hash, { object: link.hash, state, paths: [] })
    return state === 'intact'
  }
  const enter = (link: Link) => link.codec === 'raw' || intact.has(link.hash) || isIntact(link)
  const files = [...objects.walk([runLink(run.id)], enter)].filter(
    ({ codec, hash }) => codec === 'raw' && !intact.has(hash),
  )
  await objects.readMany(files, (link, chunks) => {
    try {
      for (const _ of chunks);
    } catch (error) {
      if (!(error instanceof ObjectError)) throw error
      unchecked.set(link.hash, { object: link.hash, state: error.state, paths: [] })
    }
  })
  if (unchecked.size === 0) return []
  try {
    for (const [name, top] of runRoot(objects, run)) {
      const entries = top.kind === 'directory' ? walkTree(objects, top.link, name) : [[name, top] as const]
      for (const [path, entry] of entries) unchecked.get(entry.link?.hash ?? '')?.paths.push(path)
    }
  } catch (error) {
    // Paths below a tree that cannot be read are unknown; the tree itself is in the list.
    if (!(error instanceof ObjectError)) throw error
  }
  return [...unchecked.values()]
}
