import { formatJson } from '../parse.ts'
import type { Link } from '../store/link.ts'
import type { Run, RunManifest, StartRecord } from '../store/manifest.ts'
import { type ObjectWriter, putNode } from '../store/objects.ts'
import { type RefScopes, seriesOf, storedRef } from '../store/ref-names.ts'
import type { State } from '../store/state.ts'
import type { Transaction } from '../store/transaction.ts'
import { putFiles } from '../store/tree.ts'
import type { Judgement } from '../verify/judge.ts'

/** What a run collected after its freeze. */
export type Gathered = Pick<RunManifest, 'context' | 'attempts' | 'after' | 'uses'>

/** How a run ended: the part of its manifest that a replay derives again. */
export type Ending = Pick<RunManifest, 'status' | 'rules' | 'outcome' | 'verdict' | 'output' | 'publishes'>

export function endingOf(writer: Pick<ObjectWriter, 'put'>, rules: string, judgement: Judgement): Ending {
  const { status, outcome, publishes } = judgement
  const verdict = judgement.verdict === null ? null : writer.put(formatJson(judgement.verdict))
  return {
    status,
    rules,
    outcome,
    verdict,
    output: putFiles(writer, Object.entries(judgement.outputs)).link,
    publishes,
  }
}

/** The ending of a run that was never judged. */
export function unjudged(
  writer: Pick<ObjectWriter, 'put'>,
  status: 'failed' | 'interrupted',
  verdict: { code: string; reason: string },
): Ending {
  const output = putFiles(writer, []).link
  return { status, rules: null, outcome: null, verdict: writer.put(formatJson(verdict)), output, publishes: [] }
}

/** Writes the manifest, lists the run, and moves `latest` and the ref of its scope. */
export function recordRun(
  transaction: Transaction,
  state: State,
  scopes: RefScopes,
  parts: { start: StartRecord; startLink: Link; gathered: Gathered; ending: Ending },
): Run {
  const { kind, key, request, input, revision } = parts.start
  const series = storedRef(scopes, `runs/${seriesOf(parts.start)}`)
  const parent = state.refs.get(series)
  const manifest: RunManifest = {
    type: 'run',
    ...{ kind, key, request, input, revision },
    ...parts.gathered,
    ...parts.ending,
    start: parts.startLink,
    time: transaction.store.host.now().toISOString(),
    parents: parent ? [parent.hash] : [],
  }
  const link = putNode(transaction, manifest)
  const run = { id: link.hash, ...manifest }
  state.addRun(run, 'local', scopes.workspace)
  state.refs.set(series, link)
  state.refs.set(storedRef(scopes, 'latest'), link)
  return run
}
