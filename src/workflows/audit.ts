import type { KeyObject } from 'node:crypto'
import type { TeaError } from '../errors.ts'
import { parseJson } from '../parse.ts'
import type { Replay } from '../run/replay.ts'
import { checkSignatures, type Signature } from '../store/attestation/check.ts'
import { type Bundle, withBundle } from '../store/bundle/read.ts'
import { type Disk, realDisk } from '../store/disk.ts'
import type { Hash } from '../store/link.ts'
import type { Run } from '../store/manifest.ts'
import { diffTrees } from '../store/tree-diff.ts'
import type { PurgeNotice } from '../store/upkeep/tombstones.ts'
import { readTestRunVerdict, TestRunRequestSchema, type TestRunVerdict } from '../verify/junit/recorded.ts'
import { readTraceVerdict, type TraceVerdict } from '../verify/trace/verdict.ts'
import { replay } from './replay.ts'

export interface AuditedRun extends Pick<Run, 'id' | 'kind' | 'key' | 'status' | 'outcome' | 'time' | 'revision'> {
  /** The tree of the files that were judged. */
  input: Hash
  /** False for a run that is inside only because another rests on it. */
  isExported: boolean
  uses: Hash[]
  replay: Replay
  signatures: Signature[]
  /** The facts to sign off. They are given only if the replay matches. */
  trace?: Pick<
    TraceVerdict,
    'gate' | 'coverage' | 'trustDeclared' | 'agent' | 'oracle' | 'criteria' | 'setApart' | 'waivers'
  >
  tests?: TestRunVerdict & { argv: string[] }
  /** For a run that changed the project. */
  changedFiles?: string[]
}

export interface Audit {
  /** Whether the evidence holds. It says nothing of whether the verdicts are good ones. */
  ok: boolean
  /** A hash of the bundle's list of contents, and so of all in it. */
  bundle: Hash
  objectCount: number
  originChecked: boolean
  runs: AuditedRun[]
  purged: PurgeNotice[]
  problems: TeaError[]
}

/**
 * Checks a bundle's hashes, completeness and signatures, and derives each verdict again. It needs no store or project,
 * and runs nothing from the bundle. One that is damaged or incomplete is thrown out as a whole.
 */
export function audit(path: string, options: { trust?: KeyObject[]; disk?: Disk } = {}): Promise<Audit> {
  const trust = options.trust ?? []
  return withBundle(options.disk ?? realDisk, path, async (bundle) => {
    const exported = bundle.contents.runs.map(({ hash }) => hash)
    const { signatures, problems } = checkSignatures(bundle.attestations, exported, trust)
    const intact = new Set(bundle.links.map(({ hash }) => hash))
    const runs: AuditedRun[] = []
    for (const run of bundle.runs.toReversed()) {
      const { id, kind, key, status, outcome, time, revision } = run
      const replayed = await replay(bundle.objects, run, intact)
      runs.push({
        ...{ id, kind, key, status, outcome, time, revision },
        input: run.input.hash,
        isExported: exported.includes(id),
        uses: run.uses.map(({ hash }) => hash),
        replay: replayed,
        signatures: signatures.filter((signature) => signature.run === id),
        ...(replayed.match && factsOf(bundle, run)),
      })
    }
    const ok = problems.length === 0 && runs.every((run) => run.replay.match)
    const { purged } = bundle.contents
    return {
      ok,
      bundle: bundle.root.hash,
      objectCount: bundle.links.length,
      originChecked: trust.length > 0,
      runs,
      purged,
      problems,
    }
  })
}

function factsOf({ objects }: Bundle, run: Run): Pick<AuditedRun, 'trace' | 'tests' | 'changedFiles'> {
  if (run.status !== 'completed') return {}
  if (run.kind === 'run') {
    const { argv } = parseJson(TestRunRequestSchema, objects.read(run.request), 'request.json')
    return { tests: { ...readTestRunVerdict(objects, run), argv } }
  }
  if (run.after) return { changedFiles: Array.from(diffTrees(objects, run.input, run.after), ({ path }) => path) }
  const verdict = readTraceVerdict(objects, run)
  if (!verdict) return {}
  const { gate, coverage, trustDeclared, agent, oracle, criteria, setApart, waivers } = verdict
  return { trace: { gate, coverage, trustDeclared, agent, oracle, criteria, setApart, waivers } }
}
