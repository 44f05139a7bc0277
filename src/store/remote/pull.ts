import { asClause, hasCode, TeaError } from '../../errors.ts'
import { admitRun } from '../admit.ts'
import { checkSignatures } from '../attestation/check.ts'
import { attestationRef, readAttestation } from '../attestation/stored.ts'
import { type PurgeNotice, PurgeNoticeSchema } from '../bundle/contents.ts'
import { type Hash, shortId } from '../link.ts'
import { RUN_KINDS } from '../manifest.ts'
import { HashSchema } from '../node.ts'
import type { Project } from '../project.ts'
import { type Transaction, transact } from '../transaction.ts'
import { isBarred, putTombstone } from '../upkeep/tombstones.ts'
import { inParallel, type RemoteOptions, type Traffic } from './backend.ts'
import { type Catalogue, parseRemote, remoteDamaged } from './catalogue.ts'
import { pullObjects } from './pull-objects.ts'
import { KEYS, listKey, RemoteAttestationSchema, type RemoteRun, RemoteRunSchema } from './records.ts'
import { type Session, saveProgress, withSession } from './session.ts'
import { compareRefs, follow, noteBase, type SharedRef } from './shared-refs.ts'

/** Enough that a few failed runs do not hide the last judgements. */
const DEFAULT_LATEST = 5

export interface PullOptions extends RemoteOptions {
  /** Only the latest runs of these scopes, such as `epic-4` or `trace/epic-4`, with all they rest on. */
  scopes?: string[] | undefined
  latest?: number | undefined
}

export interface Pulled {
  /** The runs that this store lacked. */
  runs: Hash[]
  /** Whether nothing was ever pushed there. */
  isEmpty: boolean
  /** The named scopes in which the remote has no run. */
  emptyScopes: string[]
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

/** What a pull wants: runs, and the blocks of attestations. */
interface Wanted {
  records: Map<Hash, RemoteRun>
  signatures: Uint8Array[][]
  emptyScopes: string[]
}

/** Adds the remote's runs to this store, in one operation. It publishes nothing and destroys nothing. */
export function pull(project: Project, options: PullOptions): Promise<Pulled> {
  return withSession(project, options, async (session) => {
    const { store } = project
    const { log, progress, backend } = session
    const catalogue = log.catalogue()
    const scopes = options.scopes ?? []
    const wanted =
      scopes.length > 0 ? await wantLatest(catalogue, scopes, options.latest ?? DEFAULT_LATEST) : await wantAll(session)
    const base = { isEmpty: !session.exists, emptyScopes: wanted.emptyScopes, traffic: backend.traffic }
    if (!session.exists)
      return { ...base, runs: [], behind: [], conflicts: [], followed: [], pendingPurges: [], keptOut: [] }

    await completeRecords(project, catalogue, wanted.records)
    const notices = (await catalogue.last(PurgeNoticeSchema, KEYS.purge)).map(([, notice]) => notice)
    const purges = notices.filter(({ object }) => !isBarred(store.state, object))
    const absent =
      wanted.records.size === 0
        ? []
        : (await catalogue.last(PurgeNoticeSchema, KEYS.absent)).map(([, notice]) => notice)
    const isInScope = ({ name }: SharedRef) =>
      scopes.length === 0 ||
      !name.startsWith('published/') ||
      scopes.some((scope) => name.endsWith(`/${scope.replace(/^(runs|published)\//, '')}`))
    const reached = scopes.length === 0 ? { pulled: log.head } : {}
    const isNew = log.head.id !== (scopes.length === 0 ? progress.pulled : progress.seen).id || wanted.records.size > 0

    const { runs, refs, followed } = await transact(store, async (transaction) => {
      const fetched = await pullObjects(
        session,
        transaction,
        wanted.records,
        new Set(notices.map(({ object }) => object)),
        new Set(absent.map(({ object }) => object)),
      ).catch(blameRemote)
      const attestations = wanted.signatures.map((blocks) => putAttestation(transaction, blocks))
      const known = (await compareRefs(session, store.state, catalogue, 'all')).filter(isInScope)
      if (!isNew && known.every(({ isNoted, standing }) => isNoted || standing === 'conflict' || standing === 'ahead'))
        return { runs: [], refs: known, followed: [] }

      return transaction.commit('pull', async (state, draft) => {
        draft.subject = session.id
        const runs = fetched.filter((run) =>
          admitRun(project, state, run, wanted.records.get(run.id)?.isImported ? 'imported' : 'pulled'),
        )
        for (const each of attestations) if (state.summaryOf(each.run)) state.refs.set(attestationRef(each), each.link)
        for (const notice of purges) if (!state.objects.has(notice.object)) putTombstone(transaction, state, notice)
        for (const notice of absent) {
          if (!state.objects.has(notice.object) && !state.objects.isPurged(notice.object))
            putTombstone(transaction, state, { ...notice, isHearsay: true })
        }
        const refs = (await compareRefs(session, state, catalogue, 'all')).filter(isInScope)
        const followed: SharedRef[] = []
        for (const ref of refs.filter(({ isNoted }) => !isNoted)) {
          if (ref.standing === 'same') noteBase(session, transaction, state, ref)
          else if (ref.standing === 'behind' && follow(session, transaction, state, ref)) followed.push(ref)
        }
        saveProgress(session, transaction, state, reached)
        return { runs: runs.map(({ id }) => id), refs, followed }
      })
    })
    return {
      ...base,
      runs,
      followed,
      behind: refs.filter(
        ({ name, standing, remote }) => standing === 'behind' && remote && name.startsWith('published/'),
      ),
      conflicts: refs.filter(({ standing }) => standing === 'conflict'),
      pendingPurges: purges.filter(({ object }) => store.objects.has(object)),
      keptOut: purges.filter(({ object }) => isBarred(store.state, object)),
    }
  })
}

async function wantAll({ log, progress }: Session): Promise<Wanted> {
  const wanted: Wanted = { records: new Map(), signatures: [], emptyScopes: [] }
  for (const [key, value] of await log.changesSince(progress.pulled)) {
    if (key.startsWith(KEYS.run))
      wanted.records.set(parseRemote(HashSchema, key.slice(KEYS.run.length)), parseRemote(RemoteRunSchema, value))
    else if (key.startsWith(KEYS.attestation)) wanted.signatures.push(parseRemote(RemoteAttestationSchema, value))
  }
  return wanted
}

async function wantLatest(catalogue: Catalogue, scopes: string[], count: number): Promise<Wanted> {
  const wanted: Wanted = { records: new Map(), signatures: [], emptyScopes: [] }
  const latestOf = async (prefix: string) =>
    (await catalogue.last(HashSchema, prefix, count)).map(([, id]) => id).reverse()
  const ids = new Set<Hash>()
  for (const scope of scopes) {
    const name = scope.replace(/^(runs|published)\//, '')
    const candidates = RUN_KINDS.some((kind) => name.startsWith(`${kind}/`))
      ? [name]
      : RUN_KINDS.map((kind) => `${kind}/${name}`)
    const found = await inParallel(candidates, async (series) => [
      (await catalogue.get(HashSchema, `${KEYS.ref}published/${series}`)) ?? [],
      await latestOf(listKey('judged', series)),
      await latestOf(listKey('scope', series)),
    ])
    if (found.flat(2).length === 0) wanted.emptyScopes.push(scope)
    for (const id of found.flat(2)) ids.add(id)
  }
  for (const id of ids) {
    const record = await recordOf(catalogue, id)
    wanted.records.set(id, record)
    // A pass must not come without a later failure on the same tree.
    const retested = record.tested ? await latestOf(listKey('tested', record.tested)) : []
    for (const each of [...record.uses, ...retested]) ids.add(each)
    for (const [, blocks] of await catalogue.last(RemoteAttestationSchema, `${KEYS.attestation}${id}/`))
      wanted.signatures.push(blocks)
  }
  return wanted
}

/** Adds the runs that these rest on, and drops those that the store has and trusts at least as much. */
async function completeRecords({ store }: Project, catalogue: Catalogue, records: Map<Hash, RemoteRun>): Promise<void> {
  for (const [id, { uses, isImported }] of records) {
    const origin = store.state.summaryOf(id)?.origin
    if (origin && (origin !== 'imported' || isImported)) records.delete(id)
    else
      for (const used of uses) {
        const isSettled = records.has(used) || (store.state.summaryOf(used)?.origin ?? 'imported') !== 'imported'
        if (!isSettled) records.set(used, await recordOf(catalogue, used))
      }
  }
}

async function recordOf(catalogue: Catalogue, id: Hash): Promise<RemoteRun> {
  const record = await catalogue.get(RemoteRunSchema, KEYS.run + id)
  if (!record) throw remoteDamaged(`it names run ${shortId(id)}, and does not have it`)
  return record
}

function putAttestation(transaction: Transaction, [node = Buffer.alloc(0), envelope = Buffer.alloc(0)]: Uint8Array[]) {
  transaction.put(envelope)
  const attestation = readAttestation(transaction.objects, transaction.put(node, 'node'))
  if (checkSignatures([attestation], [], []).problems.length > 0)
    throw remoteDamaged(`a signature on run ${shortId(attestation.run)} is not valid`)
  return attestation
}

function blameRemote(error: unknown): never {
  if (!(error instanceof TeaError) || !hasCode(error, 'OBJECT_MISSING', 'OBJECT_CORRUPT', 'OBJECT_MALFORMED'))
    throw error
  throw remoteDamaged(asClause(error))
}
