import { readChunks } from '../disk-files.ts'
import { damagedNotes } from '../evidence-folders.ts'
import { type Hash, Link } from '../link.ts'
import { linksOf } from '../node.ts'
import { ObjectReader, putNode } from '../objects.ts'
import { MAP_NAMES } from '../operation-log.ts'
import type { Project } from '../project.ts'
import { shownRef } from '../ref-names.ts'
import { State } from '../state.ts'
import type { Store } from '../store.ts'
import { type Transaction, transact } from '../transaction.ts'
import { cutUndoStack, undoSteps } from '../undo.ts'
import { checkLog } from './check-log.ts'
import { fsck, type Problem, type StoreCheck } from './fsck.ts'
import { hashFile, looseFiles, removeDurably } from './loose-files.ts'
import { readable } from './places.ts'
import { findProjectCopies } from './project-copies.ts'
import { mendEntries, restoreFolders, writeCheckpoint } from './repair-log.ts'
import { salvagePack } from './salvage.ts'
import { setAside } from './set-aside.ts'
import { putTombstone } from './tombstones.ts'

export interface Repair {
  /** What was wrong before. */
  found: Problem[]
  mendedEntries: number[]
  rebuiltPacks: string[]
  /** Objects that were taken from files with the right hash. */
  healed: Hash[]
  /** Refs whose records are beyond repair, such as an undo stack. No run or tag is ever dropped. */
  droppedRefs: string[]
  /** Where the damaged files are now. */
  setAside: string[]
  /** The store as it is afterwards. */
  check: StoreCheck
}

/** Mends what can be mended, from the store's own redundancy and from files with the right hash. It deletes no bad bytes. */
export async function repair(project: Project): Promise<Repair> {
  const { store } = project
  const check = await fsck(store)
  const done: Repair = {
    found: check.problems,
    mendedEntries: [],
    rebuiltPacks: [],
    healed: [],
    droppedRefs: [],
    setAside: [],
    check,
  }
  if (check.problems.length === 0) return done

  restoreFolders(store)
  const notes = damagedNotes(store)
  done.setAside.push(...notes.map((path) => setAside(store, path)))
  removeDurably(store.host.disk, notes)

  const { mended, aside } = mendEntries(store)
  done.mendedEntries = mended
  done.setAside.push(...aside)
  if (checkLog(store.log).faults.length > 0) await writeCheckpoint(store)

  const damagedPacks = (await fsck(store)).problems.filter(({ kind, state }) => kind === 'pack' && state === 'corrupt')
  done.rebuiltPacks = damagedPacks.map(({ object }) => object.slice('packs/'.length))
  for (const name of done.rebuiltPacks) done.setAside.push(await rebuildPack(store, name))
  if (!arePagesReadable(store)) await writeCheckpoint(store)

  // Each pass can uncover more: a healed folder names files, and a dropped ref lets the project be listed again.
  for (let isMending = true; isMending; ) {
    done.check = await fsck(store)
    const lost = done.check.problems.filter(({ kind }) => kind === 'object')
    const healed = lost.length > 0 ? await heal(project, lost) : []
    const dropped = lost.length > 0 && healed.length === 0 ? await dropLostRecords(store) : []
    done.healed = done.healed.concat(healed)
    done.droppedRefs.push(...dropped)
    isMending = healed.length + dropped.length > 0
  }
  // A missing pack stays listed while anything is missing, so that putting it back from a backup still helps.
  const { problems } = done.check
  if (problems.length > 0 && problems.every(({ kind, state }) => kind === 'pack' && state === 'missing')) {
    const names = problems.map(({ object }) => object.slice('packs/'.length))
    await transact(store, (transaction) => dropPacks(transaction, names))
    done.check = await fsck(store)
  }
  return done
}

/** Replaces a pack with one of all that can be saved from it, and returns where the old one was set aside. */
async function rebuildPack(store: Store, name: string): Promise<string> {
  const path = `${store.packFolder}/${name}`
  const aside = setAside(store, path)
  await transact(store, async (transaction) => {
    await salvagePack(transaction, name)
    await dropPacks(transaction, [name])
  })
  removeDurably(store.host.disk, [path])
  return aside
}

function dropPacks(transaction: Transaction, names: string[]): Promise<void> {
  return transaction.commit('repair', (_, draft) => {
    draft.packs = draft.packs.filter((name) => !names.includes(name))
    draft.dropsObjects = true
  })
}

function arePagesReadable(store: Store): boolean {
  const unaided = new State(store.refresh().entry, () => store.packs())
  return readable(() => MAP_NAMES.map((name) => unaided.entriesOf(name))) !== undefined
}

async function heal(project: Project, lost: Problem[]): Promise<Hash[]> {
  const { store } = project
  const { disk } = store.host
  const copies = await findProjectCopies(
    project,
    lost.flatMap(({ paths }) => paths),
  )
  const files = new Map(Array.from(copies.paths, ([hash, [path]]) => [hash, `${project.root}/${path}`]))
  for (const path of looseFiles(store)) files.set(hashFile(disk, path) ?? '', path)
  const fromFiles = new ObjectReader(() => [
    {
      copies(hash) {
        const path = files.get(hash)
        const sizeBytes = path === undefined ? undefined : disk.lstat(path)?.size
        return path && sizeBytes !== undefined ? [{ sizeBytes, chunks: () => copyEach(readChunks(disk, path)) }] : []
      },
    },
  ])
  return transact(store, async (transaction) => {
    const healed = new Set<Hash>()
    const hashes = new Set(lost.map(({ object }) => object).filter((hash) => !transaction.objects.has(hash)))
    for (const hash of hashes) {
      const link = new Link('raw', hash)
      const source = copies.objects.has(hash) ? copies.objects : fromFiles
      if (readable(() => source.state(link)) !== 'intact') continue
      await transaction.copy(source, link)
      healed.add(hash)
    }
    if (healed.size > 0) await transaction.commit('repair', () => {})
    return [...healed]
  })
}

function* copyEach(chunks: Iterable<Buffer>): Generator<Buffer> {
  for (const chunk of chunks) yield Buffer.from(chunk)
}

/** Lets the store be written again by giving up the bookkeeping that cannot be read. Returns the refs that it gave up. */
function dropLostRecords(store: Store): Promise<string[]> {
  const isWhole = (state: State, root: Link) => {
    const isOwn = ({ hash }: Link) => !state.summaryOf(hash) && !state.objects.isPurged(hash)
    return readable(() => [...state.objects.walk([root], isOwn)].every(({ hash }) => state.objects.has(hash))) === true
  }
  const findLost = (state: State) => ({
    refs: [...state.refs.entries()].filter(([, link]) => !isWhole(state, link)),
    tombstones: [...state.tombstones.entries()].filter(([, link]) => !isWhole(state, link)),
  })
  if (Object.values(findLost(store.state)).flat().length === 0) return Promise.resolve([])
  return transact(store, (transaction) =>
    transaction.commit('repair', (state) => {
      const { refs, tombstones } = findLost(state)
      for (const [stored, link] of refs) {
        const name = shownRef(stored)
        // A revocation says all it has to say by existing, and without it a rolled-back judgement would count again.
        if (name.startsWith('revoked/')) state.refs.set(stored, putNode(transaction, { type: 'revocation' }))
        else if (name === 'undo') cutUndoStack(transaction, state, stored, countWholeSteps(state, link, isWhole))
        else state.refs.delete(stored)
      }
      for (const [object] of tombstones) {
        putTombstone(transaction, state, { object, who: '', time: '', reason: 'The record of this purge was lost.' })
      }
      return [...refs.map(([stored]) => shownRef(stored)), ...tombstones.map(([object]) => `tombstones/${object}`)]
    }),
  )
}

function countWholeSteps(state: State, top: Link, isWhole: (state: State, root: Link) => boolean): number {
  let count = 0
  readable(() => {
    for (const step of undoSteps(state.objects, top)) {
      if (!linksOf({ ...step, previous: null }).every((link) => isWhole(state, link))) return
      count++
    }
  })
  return count
}
