import * as v from 'valibot'
import { attestationRef } from '../attestation/stored.ts'
import { type PurgeNotice, PurgeNoticeSchema } from '../bundle/contents.ts'
import type { Hash } from '../link.ts'
import { type Run, readRun } from '../manifest.ts'
import { withUsedRuns } from '../outbound/closure.ts'
import { outgoingNotice, outgoingSignatures } from '../outbound/records.ts'
import { CredentialScan } from '../outbound/scan.ts'
import type { Project } from '../project.ts'
import { shownRef } from '../ref-names.ts'
import type { State } from '../state.ts'
import { transact } from '../transaction.ts'
import { listTombstones } from '../upkeep/tombstones.ts'
import { inParallel, type RemoteOptions, type Traffic } from './backend.ts'
import type { Catalogue } from './catalogue.ts'
import { buildPacks } from './push-packs.ts'
import { KEYS, listingsOf, NEWEST_KEY, type RemoteRun, RemoteRunSchema } from './records.ts'
import { packsHolding, scrubPacks } from './remote-packs.ts'
import { type Session, saveProgress, withSession } from './session.ts'
import { compareRefs, noteBase, type SharedRef } from './shared-refs.ts'

export interface PushOptions extends RemoteOptions {
  /** By default, every run that was not imported. */
  runs?: Run[] | undefined
  /** Files that hold no real credential. */
  allow?: string[] | undefined
  onProgress?: ((objectCount: number) => void) | undefined
  /** Where this side and the remote have both moved a publication or a tag, lets this side's stand. */
  replace?: boolean | undefined
  /** Called before purged bytes are destroyed on the remote; it throws to stop the push. Without it, they are not destroyed. */
  confirmPurges?: ((purges: PurgeNotice[]) => Promise<void>) | undefined
}

export interface Pushed {
  address: string
  /** The runs that the remote lacked. */
  runs: Hash[]
  refs: SharedRef[]
  conflicts: SharedRef[]
  purges: PurgeNotice[]
  traffic: Traffic
}

/** Sends what the remote lacks. The runs are there once this resolves, also if it reports conflicts. */
export function push(project: Project, options: PushOptions): Promise<Pushed> {
  return withSession(project, options, async (session) => {
    const { store } = project
    const { log, backend } = session
    const { state } = store
    const { objects } = state
    const catalogue = log.catalogue()
    const added = addedSince(session, state)
    const moved = await compareRefs(session, state, catalogue, 'moved')
    const named = moved.flatMap(({ local }) => (local && !options.runs && state.summaryOf(local) ? local : []))
    const wanted = options.runs ?? [...new Set([...added.runs, ...named])].map((id) => readRun(objects, id))
    const runs = await lacking(state, catalogue, withUsedRuns(objects, wanted))

    const scan = new CredentialScan({ env: project.env, allow: options.allow, onProgress: options.onProgress })
    const tombstones = listTombstones(state)
    const purges = tombstones.filter(({ isHearsay }) => !isHearsay).map((each) => outgoingNotice(each, scan))
    const purged = new Set([...purges.map(({ object }) => object), ...(await remotePurges(catalogue))])
    const leftOut = new Set<Hash>()
    const isLeftOut = (hash: Hash) => {
      if (!purged.has(hash) && objects.isPurged(hash)) leftOut.add(hash)
      return purged.has(hash) || leftOut.has(hash)
    }
    const { packs, packsOf } = await buildPacks(session, runs, scan, isLeftOut)
    // What a bundle said was purged is no purge of the team's: it only explains a gap in the runs that go.
    const absent = tombstones.filter(({ object }) => leftOut.has(object)).map((each) => outgoingNotice(each, scan))
    const signed = [...runs, ...(options.runs ?? [])].map(({ id }) => id)
    const signatures = signaturesOf(state, [...signed, ...added.signed], scan)
    const told = await unknownTo(catalogue, purges)
    for (const { name, local } of moved) if (local) scan.check(name, name)
    scan.assertClean(objects, runs)

    const unscrubbed = purges.filter(({ object }) => added.purged.has(object))
    const holding = await packsHolding(session, new Set(unscrubbed.map(({ object }) => object)))
    if (holding.length > 0) await options.confirmPurges?.(unscrubbed)
    const mayScrub = holding.length === 0 || options.confirmPurges !== undefined

    await log.prepareToWrite(session.exists)
    const send = async ({ name, list, path }: (typeof packs)[number]) => {
      // The list goes first, so that a purge can look into every pack, even one whose push was killed.
      await log.files.write('lists', list)
      await backend.upload(`packs/${name}`, path)
    }
    await inParallel(packs, send, 2)

    const { sent, refs } = await log.commit(async (next) => {
      const sent = await lacking(state, next, runs)
      for (const run of sent) {
        const record: RemoteRun = {
          packs: packsOf(run),
          uses: run.uses.map(({ hash }) => hash),
          isImported: isImported(state, run.id),
          tested: run.kind === 'run' ? run.input.hash : null,
        }
        await next.set(KEYS.run + run.id, record)
        for (const key of listingsOf(run)) await next.set(key, run.id)
        await next.set(NEWEST_KEY, run.id)
      }
      const has = async (key: string) => (await next.get(v.unknown(), key)) !== undefined
      for (const { key, run, blocks } of signatures)
        if ((await has(KEYS.run + run)) && !(await has(key))) await next.set(key, blocks)
      for (const notice of await unknownTo(next, told)) await next.set(KEYS.purge + notice.object, notice)
      for (const notice of absent)
        if (!(await has(KEYS.absent + notice.object))) await next.set(KEYS.absent + notice.object, notice)
      const refs: SharedRef[] = []
      for (const ref of await compareRefs(session, state, next, 'moved')) {
        // A judgement outlives the run that made it, so a revocation goes even without its run.
        if (ref.local && !ref.name.startsWith('revoked/') && !(await has(KEYS.run + ref.local))) continue
        const isOurs = ref.standing === 'ahead' || (ref.standing === 'conflict' && options.replace)
        if (isOurs) await next.set(KEYS.ref + ref.name, ref.local)
        refs.push(isOurs ? { ...ref, standing: 'ahead' } : ref)
      }
      return { sent, refs }
    })

    // A purge that was pushed while these packs were on their way could not look into them.
    const late = (await remotePurges(log.catalogue())).filter((hash) => !purged.has(hash))
    const tainted = await packsHolding(
      session,
      new Set(late),
      packs.map(({ name }) => name),
    )
    await scrubPacks(session, new Set([...purged, ...late]), [...new Set([...tainted, ...(mayScrub ? holding : [])])])

    const settled = refs.filter(({ standing }) => standing !== 'conflict')
    const isComplete = !options.runs && mayScrub
    const hasNews =
      log.head.id !== session.progress.seen.id ||
      settled.length > 0 ||
      (isComplete && added.purged.size + added.runs.length > 0)
    if (hasNews) {
      await transact(store, (transaction) =>
        transaction.commit('push', (next, draft) => {
          draft.subject = session.id
          for (const { name, local } of settled) noteBase(session, transaction, next, { name, local, remote: local })
          saveProgress(session, transaction, next, isComplete ? { pushed: state.number } : {})
        }),
      )
    }
    const standing = (wanted: SharedRef['standing']) => refs.filter((ref) => ref.standing === wanted)
    return {
      address: backend.address,
      runs: sent.map(({ id }) => id),
      refs: standing('ahead'),
      conflicts: standing('conflict'),
      purges: told,
      traffic: backend.traffic,
    }
  })
}

/** What this store's operations have added since the last whole push, less what came from this very remote. */
function addedSince({ project, progress, id }: Session, state: State) {
  const [runs, signed, purged] = [new Set<Hash>(), new Set<Hash>(), new Set<Hash>()]
  for (let number = progress.pushed + 1; number <= state.number; number++) {
    const { verb, subject, changes } = (project.store.log.find(number) ?? project.store.log.read(number)).operation
    if (verb === 'pull' && subject === id && progress.seen.number > 0) continue
    for (const [map, key] of changes) {
      if (map === 'runs') runs.add(key)
      else if (map === 'tombstones') purged.add(key)
      else if (key.startsWith(':attestations/')) signed.add(key.split('/')[1] ?? '')
    }
  }
  return {
    runs: [...runs].filter((run) => !isImported(state, run)),
    signed,
    purged,
  }
}

/** An attestation is two small objects, so it travels in the catalogue itself. */
function signaturesOf(state: State, runs: Hash[], scan: CredentialScan) {
  return [...new Set(runs)].flatMap((run) =>
    outgoingSignatures(state, run, scan).map((attestation) => ({
      run,
      key: KEYS.attestation + shownRef(attestationRef(attestation)).slice('attestations/'.length),
      blocks: Array.from(state.objects.walk([attestation.link]), (each) => state.objects.read(each)),
    })),
  )
}

/** The runs that the remote does not have, or has only as imported while this store trusts them. */
async function lacking(state: State, catalogue: Catalogue, runs: Run[]): Promise<Run[]> {
  const records = await inParallel(runs, ({ id }) => catalogue.get(RemoteRunSchema, KEYS.run + id))
  return runs.filter(({ id }, index) => !records[index] || (records[index].isImported && !isImported(state, id)))
}

function isImported(state: State, run: Hash): boolean {
  return (state.summaryOf(run)?.origin ?? 'imported') === 'imported'
}

async function remotePurges(catalogue: Catalogue): Promise<Hash[]> {
  return (await catalogue.last(PurgeNoticeSchema, KEYS.purge)).map(([, { object }]) => object)
}

async function unknownTo(catalogue: Catalogue, purges: PurgeNotice[]): Promise<PurgeNotice[]> {
  const known = new Set(purges.length === 0 ? [] : await remotePurges(catalogue))
  return purges.filter(({ object }) => !known.has(object))
}
