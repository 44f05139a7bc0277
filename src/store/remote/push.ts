import type { Hash } from '../link.ts'
import type { Run } from '../manifest.ts'
import { CredentialScan, type ScanOptions } from '../outbound/scan.ts'
import type { Project } from '../project.ts'
import { transact } from '../transaction.ts'
import type { PurgeNotice } from '../upkeep/tombstones.ts'
import type { RemoteOptions, Traffic } from './backend.ts'
import { deliver } from './deliver.ts'
import { isNewsTo, type PushPlan, planPush } from './push-plan.ts'
import { KEYS, NEWEST_KEY, objectKey, readNotices, readRecords } from './records.ts'
import type { RemoteMaps } from './remote-log.ts'
import type { RemoteMap } from './remote-map.ts'
import { listPacks, packsHolding, scrubPacks } from './scrub.ts'
import { type Session, saveProgress, withSession } from './session.ts'
import { compareRefs, noteBase, type SharedRef } from './shared-refs.ts'

export interface PushOptions extends RemoteOptions, ScanOptions {
  /** By default, every run that was not imported. */
  runs?: Run[] | undefined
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
    const scan = new CredentialScan(project, options)
    const plan = await planPush(session, options.runs, scan)
    const finishPurges = await beginPurges(session, plan.unscrubbed, options.confirmPurges)
    const { runs, refs } = await deliver(session, plan.packs, async (maps) => {
      const runs = await addRuns(maps, plan)
      await addSignaturesAndNotices(maps.catalogue, plan)
      return { runs, refs: await moveRefs(session, maps.catalogue, plan, options.replace) }
    })
    const isScrubbed = await finishPurges()
    await notePush(session, plan, refs, isScrubbed && !options.runs)
    return {
      address: session.backend.address,
      runs,
      refs: refs.filter(({ standing }) => standing === 'ahead'),
      conflicts: refs.filter(({ standing }) => standing === 'conflict'),
      purges: plan.untold,
      traffic: session.backend.traffic,
    }
  })
}

/**
 * Looks for purged bytes on the remote, and asks before anything is sent. The function returned destroys them once the
 * remote has been told, and says whether none are left. It first looks into the packs that came meanwhile, whose
 * writers could not have known of the purge.
 */
async function beginPurges(session: Session, purges: PurgeNotice[], confirm: PushOptions['confirmPurges']) {
  if (purges.length === 0) return async () => true
  const objects = new Set(purges.map(({ object }) => object))
  const examined = new Set<string>()
  const holding: string[] = []
  const look = async () => {
    const names = (await listPacks(session)).filter((name) => !examined.has(name) && examined.add(name))
    const found = await packsHolding(session, objects, names)
    if (found.length > 0 && holding.length === 0) await confirm?.(purges)
    for (const name of found) holding.push(name)
  }
  await look()
  return async () => {
    await look()
    if (holding.length > 0 && !confirm) return false
    const told = await readNotices(session.log.maps().catalogue, KEYS.purge)
    await scrubPacks(session, new Set(told.keys()), holding)
    return true
  }
}

/** Returns the runs that no other push has brought meanwhile. */
async function addRuns({ catalogue, index }: RemoteMaps, { runs, packs }: PushPlan): Promise<Hash[]> {
  const ids = new Set(runs.map(({ run }) => run.id))
  for (const { name, links } of packs)
    for (const link of links) if (link.codec === 'raw' || !ids.has(link.hash)) index.set(objectKey(link), name)
  const records = await readRecords(catalogue, [...ids])
  const fresh = runs.filter(({ run, record }) => isNewsTo(records.get(run.id), record.isImported))
  for (const { run, record, listings } of fresh) {
    catalogue.set(KEYS.run + run.id, record)
    for (const key of [...listings, NEWEST_KEY]) catalogue.set(key, run.id)
  }
  return fresh.map(({ run }) => run.id)
}

async function addSignaturesAndNotices(catalogue: RemoteMap, { signatures, untold, absent }: PushPlan): Promise<void> {
  const records = await readRecords(
    catalogue,
    signatures.map(({ run }) => run),
  )
  await catalogue.setMissing([
    ...signatures.filter(({ run }) => records.has(run)).map(({ key, blocks }) => [key, blocks] as const),
    ...untold.map((notice) => [KEYS.purge + notice.object, notice] as const),
    ...absent.map((notice) => [KEYS.absent + notice.object, notice] as const),
  ])
}

/** Returns the refs that had moved here; those that the remote now follows stand as `ahead`. */
async function moveRefs(session: Session, catalogue: RemoteMap, { state }: PushPlan, replace = false) {
  const refs: SharedRef[] = []
  for (const ref of await compareRefs(session, state, catalogue, 'moved')) {
    // A judgement outlives the run that made it, so a revocation goes even without its run.
    if (ref.local && !ref.name.startsWith('revoked/') && !(await catalogue.has(KEYS.run + ref.local))) continue
    const isOurs = ref.standing === 'ahead' || (ref.standing === 'conflict' && replace)
    if (isOurs) catalogue.set(KEYS.ref + ref.name, ref.local)
    refs.push(isOurs ? { ...ref, standing: 'ahead' } : ref)
  }
  return refs
}

/** Records in the store how far it has got, unless this push changed nothing. */
async function notePush(session: Session, plan: PushPlan, refs: SharedRef[], isWhole: boolean): Promise<void> {
  const settled = refs.filter(({ standing }) => standing !== 'conflict')
  if (session.log.head.id === session.progress.seen.id && settled.length === 0 && !(isWhole && plan.hasGrown)) return
  await transact(session.project.store, (transaction) =>
    transaction.commit('push', (state, draft) => {
      draft.subject = session.id
      for (const { name, local } of settled) noteBase(session, transaction, state, { name, local, remote: local })
      saveProgress(session, transaction, state, isWhole ? { pushed: plan.state.number } : {})
    }),
  )
}
