import { admitRun } from '../admit.ts'
import { checkSignatures } from '../attestation/check.ts'
import { attestationRef, readAttestation } from '../attestation/stored.ts'
import { readRevision } from '../git.ts'
import { type Hash, shortId } from '../link.ts'
import type { Project } from '../project.ts'
import type { State } from '../state.ts'
import { type Transaction, transact } from '../transaction.ts'
import { isBarred, type PurgeNotice, putTombstone } from '../upkeep/tombstones.ts'
import type { RemoteOptions, Traffic } from './backend.ts'
import { blameRemote, remoteDamaged } from './damage.ts'
import { pullObjects } from './pull-objects.ts'
import { type Gaps, readGaps, readRecords } from './records.ts'
import { RemoteObjects } from './remote-objects.ts'
import { scatteredObjects } from './repack.ts'
import { type Session, saveProgress, withSession } from './session.ts'
import { compareRefs, followRefs, isPublication, type SharedRef } from './shared-refs.ts'
import { narrowToLacking, type ScopeOptions, seriesNamed, type Wanted, wantAll, wantLatest } from './wanted-runs.ts'

export interface PullOptions extends RemoteOptions, ScopeOptions {
  /** Runs of this store whose missing objects are fetched too, as far as the remote has those runs. */
  damaged?: Hash[] | undefined
}

export interface Pulled {
  /** The runs that this store lacked. */
  runs: Hash[]
  /** Whether nothing was ever pushed there. */
  isEmpty: boolean
  /** The named scopes in which the remote has no run. */
  emptyScopes: string[]
  /** Whether the files of the named scopes lay in so many small packs that `repack` would shorten this pull. */
  isScattered: boolean
  /** Scopes in which the remote publishes another run than this worktree does. */
  behind: SharedRef[]
  conflicts: SharedRef[]
  /** The tags and revocations that moved here. */
  followed: SharedRef[]
  /** Purges of bytes that this store still has. Nothing was deleted. */
  pendingPurges: PurgeNotice[]
  /** Purges of bytes that this store never had. It now keeps them out too. */
  keptOut: PurgeNotice[]
  traffic: Traffic
}

interface Received extends Pick<Pulled, 'runs' | 'followed' | 'isScattered'> {
  refs: SharedRef[]
}

const NOTHING: Received = { runs: [], refs: [], followed: [], isScattered: false }

/** Adds the remote's runs to this store, in one operation. It publishes nothing and destroys nothing. */
export function pull(project: Project, options: PullOptions): Promise<Pulled> {
  return withSession(project, options, async (session) => {
    const { store } = project
    const { scopes = [] } = options
    const { catalogue } = session.log.maps()
    const wanted =
      scopes.length > 0 ? await wantLatest(catalogue, options, await readRevision(project)) : await wantAll(session)
    await narrowToLacking(store.state, catalogue, wanted.records)
    for (const [id, record] of await readRecords(catalogue, options.damaged ?? [])) wanted.records.set(id, record)
    const gaps = await readGaps(catalogue)
    const purges = [...gaps.purged.values()].filter(({ object }) => !isBarred(store.state, object))
    const { refs, ...received } = session.exists
      ? await transact(store, (transaction) => receive(session, transaction, scopes, wanted, gaps))
      : NOTHING
    return {
      ...received,
      isEmpty: !session.exists,
      emptyScopes: wanted.emptyScopes,
      behind: refs.filter(({ name, standing, remote }) => standing === 'behind' && remote && isPublication(name)),
      conflicts: refs.filter(({ standing }) => standing === 'conflict'),
      pendingPurges: purges.filter(({ object }) => store.objects.has(object)),
      keptOut: purges.filter(({ object }) => isBarred(store.state, object)),
      traffic: session.backend.traffic,
    }
  })
}

async function receive(
  session: Session,
  transaction: Transaction,
  scopes: string[],
  { records, signatures }: Wanted,
  gaps: Gaps,
): Promise<Received> {
  const { project, log, progress } = session
  const isWhole = scopes.length === 0
  const remote = new RemoteObjects(session)
  const { runs: fetched, links } = await pullObjects(remote, transaction, records, gaps).catch(blameRemote)
  const isScattered = !isWhole && (await scatteredObjects(remote, records, links)).length > 0
  const attestations = signatures.map((blocks) => putAttestation(transaction, blocks))

  const known = await refsInScope(session, project.store.state, scopes)
  const isNew = log.head.id !== (isWhole ? progress.pulled : progress.seen).id || records.size > 0
  if (!isNew && known.every(({ isNoted, standing }) => isNoted || standing === 'conflict' || standing === 'ahead'))
    return { ...NOTHING, refs: known }

  return transaction.commit('pull', async (state, draft) => {
    draft.subject = session.id
    const runs = fetched.filter((run) =>
      admitRun(project, state, run, records.get(run.id)?.isImported ? 'imported' : 'pulled'),
    )
    for (const each of attestations) if (state.summaryOf(each.run)) state.refs.set(attestationRef(each), each.link)
    noteGaps(transaction, state, records.size > 0 ? gaps : { ...gaps, absent: new Map() })
    const refs = await refsInScope(session, state, scopes)
    const followed = followRefs(session, transaction, state, refs)
    saveProgress(session, transaction, state, isWhole ? { pulled: log.head } : {})
    return { runs: runs.map(({ id }) => id), refs, followed, isScattered }
  })
}

/** Tags and revocations belong to no scope, so they always count. */
async function refsInScope(session: Session, state: State, scopes: string[]): Promise<SharedRef[]> {
  const named = new Set(scopes.flatMap(seriesNamed).map((series) => `published/${series}`))
  const refs = await compareRefs(session, state, session.log.maps().catalogue, 'all')
  return refs.filter(({ name }) => scopes.length === 0 || !isPublication(name) || named.has(name))
}

/** Bytes that the store has stay, whatever the remote says of them. */
function noteGaps(transaction: Transaction, state: State, { purged, absent }: Gaps): void {
  for (const [hash, notice] of purged)
    if (!state.objects.has(hash) && !isBarred(state, hash)) putTombstone(transaction, state, notice)
  for (const [hash, notice] of absent) {
    if (!state.objects.has(hash) && !state.objects.isPurged(hash))
      putTombstone(transaction, state, { ...notice, isHearsay: true })
  }
}

function putAttestation(transaction: Transaction, [node = Buffer.alloc(0), envelope = Buffer.alloc(0)]: Uint8Array[]) {
  transaction.put(envelope)
  const attestation = readAttestation(transaction.objects, transaction.put(node, 'node'))
  if (checkSignatures([attestation], [], []).problems.length > 0)
    throw remoteDamaged(`a signature on run ${shortId(attestation.run)} is not valid`)
  return attestation
}
