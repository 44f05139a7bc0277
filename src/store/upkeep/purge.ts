import { TeaError } from '../../errors.ts'
import { listIfPresent, unless } from '../disk-files.ts'
import { vaultFolder } from '../file-state.ts'
import { FrameCache } from '../frame-cache.ts'
import { type Hash, Link, sha256, shortId } from '../link.ts'
import { ObjectReader } from '../objects.ts'
import { Pack } from '../pack.ts'
import type { Project } from '../project.ts'
import { maskSecretShapes } from '../secret-shapes.ts'
import type { State } from '../state.ts'
import type { Store } from '../store.ts'
import { transact } from '../transaction.ts'
import { copyDenseFrames, FILE_COMPRESSION } from './dense-frames.ts'
import { findLeftovers } from './leftovers.ts'
import { hashFile, looseFiles, removeDurably } from './loose-files.ts'
import { findPlaces, keptVersions, type Place, readable } from './places.ts'
import { findProjectCopies } from './project-copies.ts'
import { asideFolder } from './set-aside.ts'
import { isBarred, putTombstone, type Tombstone } from './tombstones.ts'

export interface PurgePlan {
  objects: { object: Hash; sizeBytes: number | null; isPurged: boolean; places: Place[] }[]
  /** Every run that will no longer replay in full. */
  runs: Hash[]
  /** Copies outside the packs, which are removed: in the vault, in spools, in evidence folders, and set aside. */
  copies: string[]
  /** Project files with these bytes, published reports too. They are the user's, and stay. */
  projectFiles: string[]
  /** Project paths whose versions in the vault go, whatever their bytes. */
  withheld: string[]
}

export interface PurgeResult {
  removed: string[]
  /** Packs that another process may still be writing. It drops the bytes when it commits; if it is dead, they stay. */
  unreached: string[]
}

/** Finds everything that holds these bytes. `withheld` names credential files, which only the vault can hold. */
export async function planPurge(project: Project, hashes: Hash[], withheld: string[] = []): Promise<PurgePlan> {
  const { store } = project
  const state = store.refresh()
  const targets = new Set(hashes)
  assertPurgeable(state, targets)
  const { runs, byObject } = findPlaces(state, targets)
  const objects = [...targets].map((object) => ({
    object,
    sizeBytes: state.objects.sizeOf(object) ?? null,
    isPurged: isBarred(state, object),
    places: byObject.get(object) ?? [],
  }))
  const { paths } = await findProjectCopies(
    project,
    [...byObject.values()].flat().map(({ path }) => path),
  )
  const projectFiles = [...targets].flatMap((hash) => paths.get(hash) ?? []).sort()
  return { objects, runs, copies: findCopies(store, targets, withheld), projectFiles, withheld }
}

/**
 * Records the tombstones and replaces every pack that holds the bytes in one operation, then removes the old packs and
 * all other copies. If that is cut short, the same purge finishes it.
 */
export async function applyPurge(
  project: Project,
  plan: PurgePlan,
  record: Pick<Tombstone, 'who' | 'reason'> & { time?: string },
): Promise<PurgeResult> {
  const { store } = project
  const { disk } = store.host
  const targets = new Set(plan.objects.map(({ object }) => object))
  // A tombstone cannot itself be purged.
  const tombstone = {
    ...record,
    reason: maskSecretShapes(record.reason),
    time: record.time ?? store.host.now().toISOString(),
  }
  const state = store.refresh()
  assertNotPending(state, targets, plan.withheld)
  const isRecorded = [...targets].every((hash) => isBarred(state, hash))
  if (!isRecorded || store.packs().some((pack) => mayHold(pack, targets))) await rewritePacks(store, targets, tombstone)
  if (!store.exists) return { removed: [], unreached: [] }

  const { paths, unfinishedPacks } = findLeftovers(store)
  const removed = findCopies(store, targets, plan.withheld)
  disk.syncFolder(store.log.folder)
  // The caches hold what was parsed from files, and are all made again on demand.
  const caches = listIfPresent(disk, `${store.path}/cache`).map((name) => `${store.path}/cache/${name}`)
  removeDurably(disk, [...paths, ...removed, ...caches])
  // An earlier purge may have removed a pack and stopped before that was durable.
  disk.syncFolder(store.packFolder)
  return { removed, unreached: packsThatMayHold(store, store.packFolder, unfinishedPacks, targets) }
}

async function rewritePacks(store: Store, targets: Set<Hash>, record: Omit<Tombstone, 'object'>): Promise<void> {
  const copied = new Set<Hash>()
  await transact(store, async (transaction) => {
    await transaction.startPack(FILE_COMPRESSION)
    await transaction.commit('purge', async (state, draft) => {
      assertNotPending(state, targets, [])
      const holding = store.packs().filter((pack) => mayHold(pack, targets))
      for (const pack of holding) {
        const hashes = pack.index?.all()?.map(({ hash }) => hash)
        if (!hashes) throw damaged(pack)
        const stays = (hash: Hash) => !targets.has(hash) && !state.objects.isPurged(hash)
        await copyDenseFrames(transaction, pack, copied, (held) => held.every(stays))
        const others = hashes.filter((hash) => stays(hash) && !copied.has(hash))
        await new ObjectReader(() => [pack]).readMany(
          others.map((hash) => new Link('raw', hash)),
          ({ hash }, chunks) => transaction.write(hash, chunks),
        )
        for (const hash of others) copied.add(hash)
      }
      for (const object of targets) {
        if (!isBarred(state, object)) putTombstone(transaction, state, { ...record, object })
      }
      draft.subject = [...targets].map(shortId).join(' ')
      draft.packs = draft.packs.filter((name) => !holding.some((pack) => pack.name === name))
      draft.dropsObjects = true
    })
  })
}

function findCopies(store: Store, targets: Set<Hash>, withheld: string[]): string[] {
  const { disk } = store.host
  const versions = withheld.length > 0 ? [...keptVersions(store.state)] : []
  const vaulted = new Set(
    versions.flatMap(({ path, content }) => (withheld.includes(path) ? `${vaultFolder(store)}/${content}` : [])),
  )
  const isCopy = (path: string) => vaulted.has(path) || (targets.size > 0 && targets.has(hashFile(disk, path) ?? ''))
  const aside = listIfPresent(disk, asideFolder(store)).filter((name) => name.endsWith('.pack'))
  return [...looseFiles(store).filter(isCopy), ...packsThatMayHold(store, asideFolder(store), aside, targets)]
}

function packsThatMayHold(store: Store, folder: string, names: string[], targets: Set<Hash>): string[] {
  return names.flatMap((name) => {
    const pack = unless(['ENOENT'], () => new Pack(store.host.disk, folder, name, new FrameCache()))
    try {
      return pack && mayHold(pack, targets) ? `${folder}/${name}` : []
    } finally {
      pack?.close()
    }
  })
}

/** True unless an intact index shows that it holds none of them. */
function mayHold(pack: Pack, targets: Set<Hash>): boolean {
  return [...targets].some((hash) => pack.index?.find(hash)?.length !== 0)
}

function assertPurgeable(state: State, targets: Set<Hash>): void {
  if (targets.has(sha256(''))) throw refused('an empty file holds nothing to destroy')
  // Nodes have the same addresses as files, and a tombstone on one would cut off everything below it.
  const isNode = ({ codec, hash }: Link) => {
    if (codec === 'node' && targets.has(hash)) throw refused(`${shortId(hash)} is a folder or a record, not a file`)
    return codec === 'node' && readable(() => state.objects.read(new Link(codec, hash))) !== undefined
  }
  for (const _ of state.objects.walk(state.roots, isNode));
}

function assertNotPending(state: State, targets: Set<Hash>, withheld: string[]): void {
  for (const { path, content, isPending } of keptVersions(state)) {
    if (!isPending || !(content instanceof Link ? targets.has(content.hash) : withheld.includes(path))) continue
    throw new TeaError('PURGE_BLOCKED', `An unfinished change of ${path} needs those bytes to be reversed.`, {
      hint: 'Wait for it, or run `tea recover` in its worktree. Then purge again.',
      kind: 'environment',
    })
  }
}

function refused(reason: string): TeaError {
  return new TeaError('NOT_PURGEABLE', `That cannot be purged: ${reason}.`, {
    hint: 'Name a file as REV:PATH. `tea grep` finds the files that hold a string.',
  })
}

function damaged(pack: Pack): TeaError {
  return new TeaError('STORE_DAMAGED', `The index of packs/${pack.name} is damaged, so it could hide those bytes.`, {
    hint: 'Run `tea fsck --repair`, then purge again.',
    kind: 'check',
  })
}
