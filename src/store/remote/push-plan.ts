import { attestationRef } from '../attestation/stored.ts'
import type { Hash, Link } from '../link.ts'
import { type Run, readRun } from '../manifest.ts'
import { withUsedRuns } from '../outbound/closure.ts'
import { outgoingNotice, outgoingSignatures } from '../outbound/records.ts'
import type { CredentialScan } from '../outbound/scan.ts'
import { shownRef } from '../ref-names.ts'
import type { State } from '../state.ts'
import { documentsOf } from '../trace-documents.ts'
import { listTombstones, type PurgeNotice } from '../upkeep/tombstones.ts'
import { fillableGaps, lackingObjects } from './lacking-objects.ts'
import { type OutgoingPack, writePacks } from './outgoing-packs.ts'
import { documentKey, type Gaps, KEYS, listingsOf, type RemoteRun, readGaps, readRecords } from './records.ts'
import type { Session } from './session.ts'
import { compareRefs } from './shared-refs.ts'

interface OutgoingRun {
  run: Run
  record: RemoteRun
  /** The keys of the catalogue that will name it. */
  listings: string[]
}

/** All that a push will send. It has passed the credential scan, and nothing has left yet. */
export interface PushPlan {
  /** The state of this store that it was made from. */
  state: State
  /** Whether this store has gained a run or a purge since its last whole push. */
  hasGrown: boolean
  /** With a run after those it uses. */
  runs: OutgoingRun[]
  packs: OutgoingPack[]
  /** An attestation is two small objects, so it travels in the catalogue itself. */
  signatures: { run: Hash; key: string; blocks: Buffer[] }[]
  /** This store's purges that the remote has not been told of. */
  untold: PurgeNotice[]
  /** This store's purges whose bytes may still be in the remote's packs. */
  unscrubbed: PurgeNotice[]
  /** What a bundle said was purged. That is no purge of the team's: it only explains a gap in the runs that go. */
  absent: PurgeNotice[]
}

/** Without `named`, it plans for every run that was not imported. */
export async function planPush(session: Session, named: Run[] | undefined, scan: CredentialScan): Promise<PushPlan> {
  const { state } = session.project.store
  const { catalogue } = session.log.maps()
  const added = addedSince(session, state)
  const moved = await compareRefs(session, state, catalogue, 'moved')
  const targets = moved.flatMap(({ local }) => (local && state.summaryOf(local) ? local : []))
  const wanted = named ?? [...new Set([...added.runs, ...targets])].map((id) => readRun(state.objects, id))
  const closure = withUsedRuns(state.objects, wanted)
  const [records, gaps] = await Promise.all([
    readRecords(
      catalogue,
      closure.map(({ id }) => id),
    ),
    readGaps(catalogue),
  ])
  const runs = closure.filter(({ id }) => isNewsTo(records.get(id), isImported(state, id)))
  const { packs, leftOut } = await packRuns(session, runs, records, gaps, scan)

  const signed = new Set([...[...runs, ...(named ?? [])].map(({ id }) => id), ...added.signed])
  const signatures = [...signed].flatMap((run) => signaturesOf(state, run, scan))
  for (const { name, local } of moved) if (local) scan.check(name, name)
  scan.assertClean(state.objects, runs)

  const tombstones = listTombstones(state)
  const purges = tombstones.filter(({ isHearsay }) => !isHearsay).map((each) => outgoingNotice(each, scan))
  const packOf = new Map(packs.flatMap(({ name, links }) => links.map(({ hash }) => [hash, name])))
  const isUntold = ({ object }: PurgeNotice) => !gaps.purged.has(object)
  return {
    state,
    hasGrown: added.runs.length + added.purged.size > 0,
    runs: runs.map((run) => describeRun(state, run, records.get(run.id)?.pack ?? packOf.get(run.id) ?? '')),
    packs,
    signatures,
    untold: purges.filter(isUntold),
    unscrubbed: purges.filter((notice) => isUntold(notice) || added.purged.has(notice.object)),
    absent: tombstones
      .filter((each) => each.isHearsay && leftOut.has(each.object))
      .map((each) => outgoingNotice(each, scan)),
  }
}

function describeRun(state: State, run: Run, pack: string): OutgoingRun {
  const isTrusted = !isImported(state, run.id)
  // An imported run lends no judgement, and may hold anything.
  const { traced, judged } = isTrusted ? documentsOf(state.objects, run) : { traced: [], judged: [] }
  const record: RemoteRun = {
    pack,
    uses: run.uses.map(({ hash }) => hash),
    isImported: !isTrusted,
    tested: run.kind === 'run' ? run.input.hash : null,
    traced: run.kind === 'trace' ? { tree: run.input.hash, documents: traced.map(documentKey) } : null,
  }
  return { run, record, listings: listingsOf(run, judged) }
}

/** Whether a remote with this record lacks the run, or has it only as imported while this store trusts it. */
export function isNewsTo(record: RemoteRun | undefined, isImportedHere: boolean): boolean {
  return !record || (record.isImported && !isImportedHere)
}

/** `leftOut` has the files that were met, and that this store has no bytes for. */
async function packRuns(
  session: Session,
  runs: Run[],
  records: Map<Hash, RemoteRun>,
  gaps: Gaps,
  scan: CredentialScan,
) {
  const { objects } = session.project.store
  const leftOut = new Set<Hash>()
  const isLeftOut = (hash: Hash) => gaps.purged.has(hash) || (objects.isPurged(hash) && Boolean(leftOut.add(hash)))
  const fillers = (await fillableGaps(session, runs, gaps.absent.keys())).filter(({ hash }) => !isLeftOut(hash))
  const isFiller = new Set(fillers.map(({ hash }) => hash))
  // Newest first, so that what a new machine wants lies together.
  const unsent = runs.filter(({ id }) => !records.has(id)).reverse()
  const groups: Link[][] = await lackingObjects(session, unsent, (hash) => isFiller.has(hash) || isLeftOut(hash))
  const packs = await writePacks(session, objects, [...groups, fillers], (hash, chunks) => scan.watch(hash, chunks))
  return { packs, leftOut }
}

/** What this store's operations have added since the last whole push, less what came from this very remote. */
function addedSince({ project, progress, id }: Session, state: State) {
  const [runs, signed, purged] = [new Set<Hash>(), new Set<Hash>(), new Set<Hash>()]
  for (let number = progress.pushed + 1; number <= state.number; number++) {
    const { verb, subject, changes } = (project.store.log.find(number) ?? project.store.log.read(number)).operation
    if (verb === 'pull' && subject === id) continue
    for (const [map, key] of changes) {
      if (map === 'runs') runs.add(key)
      else if (map === 'tombstones') purged.add(key)
      else if (key.startsWith(':attestations/')) signed.add(key.split('/')[1] ?? '')
    }
  }
  return { runs: [...runs].filter((run) => !isImported(state, run)), signed, purged }
}

function signaturesOf(state: State, run: Hash, scan: CredentialScan): PushPlan['signatures'] {
  return outgoingSignatures(state, run, scan).map((attestation) => ({
    run,
    key: KEYS.attestation + shownRef(attestationRef(attestation)).slice('attestations/'.length),
    blocks: Array.from(state.objects.walk([attestation.link]), (each) => state.objects.read(each)),
  }))
}

function isImported(state: State, run: Hash): boolean {
  return (state.summaryOf(run)?.origin ?? 'imported') === 'imported'
}
