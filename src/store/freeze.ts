import { isCredentialFile } from './credential-files.ts'
import { isAmong, twinsIn } from './credential-twins.ts'
import { declaredOutputs } from './declared-outputs.ts'
import { type Disk, type FileStat, isFile, isFolder, isSymlink } from './disk.ts'
import { readAt, readChunks, unless } from './disk-files.ts'
import { readRevision } from './git.ts'
import { LeftSecrets } from './left-secrets.ts'
import type { Link } from './link.ts'
import { type Listing, listProject } from './listing.ts'
import { childPath } from './names.ts'
import type { ObjectWriter } from './objects.ts'
import { LARGE_OBJECT_BYTES } from './pack.ts'
import type { Project } from './project.ts'
import { isOwnName, relativeInside } from './project-paths.ts'
import { repositoryAt } from './repository.ts'
import { kindOf, type SeenFile, StatCache } from './stat-cache.ts'
import { guardStatCaches } from './stat-cache-guard.ts'
import { Transaction } from './transaction.ts'
import { type DirectoryEntry, type Entry, putTree, type Tree, WITHHELD } from './tree.ts'

export const DEFAULT_EVIDENCE_FOLDER = '.tea-runs'
const PROGRESS_EVERY_FILES = 100

export interface FreezeOptions {
  /** Project-relative files and folders that are frozen even if they are ignored. */
  declared?: string[]
  /** Project-relative files and folders to leave out, besides stores, evidence folders and declared outputs. */
  omit?: string[]
  /** Reads every file. It is for finding the bytes that are really there, as a repair must. */
  distrustCache?: boolean
  /** The names to freeze, if the caller has just listed them. `declared` and `omit` then do not apply. */
  listing?: Listing
  /** Takes the place of the stat cache, which an agent could have written. It is called while Git lists. */
  known?: () => KnownEntry
  /** Called for each file, link and nested repository that is not `known`, for checks that compare with state held in memory. */
  onFile?: (path: string, entry: Entry, stat: FileStat) => void
  /** Called for each folder's tree, after its entries. */
  onFolder?: (path: string, entry: DirectoryEntry, entryCount: number) => void
  /** The tree that `onFolder` got. It is kept if all of the folder's entries are `known`, and they are as many. */
  knownFolder?: (path: string) => { entry: DirectoryEntry; entryCount: number } | undefined
  onProgress?: ((fileCount: number) => void) | undefined
}

/** The entry of a file that the caller vouches for from its own memory. */
type KnownEntry = (path: string) => Entry | undefined

export interface Frozen {
  tree: Link
  fileCount: number
  sizeBytes: number
  /** Credential files, which are named but not kept. */
  withheld: string[]
}

/** Stores the project as a tree. With a `Scratch` as the writer it only works out the tree's address. */
export async function freezeProject(
  project: Project,
  writer: ObjectWriter,
  options: FreezeOptions = {},
): Promise<Frozen> {
  const listing = Promise.resolve(
    options.listing ??
      listProject(project, options.declared ?? [], [...alwaysOmitted(project), ...(options.omit ?? [])]),
  )
  // Git lists on another core meanwhile. Its failure is thrown by the await below.
  listing.catch(() => {})
  const cache = new StatCache(project)
  if (!options.distrustCache && !options.known) {
    const finishSweep = cache.startSweep()
    // Without Git it is this thread that lists, while the others sweep.
    if (!project.repository) await listing
    finishSweep()
  }
  const freezer = new Freezer(project, writer, cache, options)
  const entry = (await freezer.freezeFolder('', await listing))?.entry ?? putTree(writer, new Map())
  if (writer instanceof Transaction && !options.known) {
    writer.afterCommit(() => cache.save(entry.link.hash))
    writer.afterCommit(() => guardStatCaches(writer))
  }
  return {
    tree: entry.link,
    sizeBytes: entry.sizeBytes,
    fileCount: freezer.fileCount,
    withheld: freezer.withheld.sort(),
  }
}

/** What no freeze holds: the store, the evidence folder and declared outputs. */
export function alwaysOmitted(project: Project): string[] {
  const store = relativeInside(project.root, project.store.path)
  return [DEFAULT_EVIDENCE_FOLDER, ...declaredOutputs(project), ...(store ? [store] : [])]
}

interface FrozenFolder {
  entry: DirectoryEntry
  isUnchanged: boolean
}

class Freezer {
  fileCount = 0
  readonly withheld: string[] = []
  readonly #project: Project
  readonly #disk: Disk
  readonly #writer: ObjectWriter
  readonly #cache: StatCache
  readonly #options: FreezeOptions
  readonly #known: KnownEntry | undefined
  readonly #twins: FileStat[]
  readonly #left: LeftSecrets
  readonly #buffer = Buffer.allocUnsafeSlow(LARGE_OBJECT_BYTES + 1)

  constructor(project: Project, writer: ObjectWriter, cache: StatCache, options: FreezeOptions) {
    this.#project = project
    this.#disk = project.store.host.disk
    this.#writer = writer
    this.#cache = cache
    this.#options = options
    this.#known = options.known?.()
    this.#twins = twinsIn(project, '')
    this.#left = new LeftSecrets(project)
  }

  /** Undefined for an empty folder, which Git does not show either. */
  async freezeFolder(folder: string, listing: Listing): Promise<FrozenFolder | undefined> {
    const cache = this.#cache
    const cached = cache.folder(folder)
    const tree: Tree = new Map()
    const seen: SeenFile[] = []
    let entryCount = 0
    let isUnchanged = true
    for (const [name, below] of listing) {
      if (isOwnName(name)) continue
      const row = cached && !below ? cache.unchangedFile(cached, name) : undefined
      if (row !== undefined && !(this.#twins.length > 0 && isAmong(this.#twins, cache.statOf(row)))) {
        seen.push(row)
        entryCount++
        this.#count(folder, name, cache.isWithheld(row))
        this.#options.onFile?.(childPath(folder, name), cache.entryOf(row), cache.statOf(row))
        continue
      }
      const path = childPath(folder, name)
      // Folders are checked too: Git still lists tracked files under a folder that has since become a link.
      if (below && (cache.folder(path) || isFolder(this.#disk.lstat(this.#absolute(path))))) {
        const child = await this.freezeFolder(path, below)
        if (!child) continue
        tree.set(name, child.entry)
        entryCount++
        isUnchanged &&= child.isUnchanged
        continue
      }
      let entry = below ? undefined : this.#known?.(path)
      if (!entry) {
        const stat = this.#disk.lstat(this.#absolute(path))
        if (!stat) continue
        const isTwin = isAmong(this.#twins, stat)
        entry = isTwin ? WITHHELD : (this.#freezeSmall(path, stat) ?? (await this.#freezeOther(path, stat)))
        if (!entry) continue
        isUnchanged = false
        this.#options.onFile?.(path, entry, stat)
        // Whether it is a twin depends on another name, which the cache does not watch.
        // A masked copy has another size than its file.
        if (!isTwin && !this.#left.has(path)) seen.push({ name, entry, stat })
      }
      tree.set(name, entry)
      entryCount++
      this.#count(folder, name, entry.kind === 'withheld')
      if (this.#writer.needsDrain) await this.#writer.drain()
    }
    if (entryCount === 0) return undefined
    const kept = isUnchanged ? this.#keptFolder(folder, entryCount) : undefined
    const entry = kept ?? this.#putFolder(folder, tree, entryCount, seen)
    this.#options.onFolder?.(folder, entry, entryCount)
    return { entry, isUnchanged: kept !== undefined }
  }

  /** The tree of a folder whose entries are all unchanged, if it has lost none. */
  #keptFolder(folder: string, entryCount: number): DirectoryEntry | undefined {
    const cached = this.#cache.folder(folder)
    if (cached) return this.#cache.keepFolder(cached, entryCount)
    const known = this.#options.knownFolder?.(folder)
    return known?.entryCount === entryCount ? known.entry : undefined
  }

  #putFolder(folder: string, tree: Tree, entryCount: number, seen: SeenFile[]): DirectoryEntry {
    const cache = this.#cache
    for (const row of seen) if (typeof row === 'number') tree.set(cache.nameOf(row), cache.entryOf(row))
    const entry = putTree(this.#writer, tree)
    if (!this.#known) cache.noteFolder(folder, entry, entryCount, seen)
    return entry
  }

  #count(folder: string, name: string, isWithheld: boolean): void {
    if (isWithheld) this.withheld.push(childPath(folder, name))
    if (++this.fileCount % PROGRESS_EVERY_FILES === 0) this.#options.onProgress?.(this.fileCount)
  }

  /** The common case, kept synchronous. Undefined for anything else, and for a file that is changing. */
  #freezeSmall(path: string, stat: FileStat): Entry | undefined {
    if (!isFile(stat) || stat.size > LARGE_OBJECT_BYTES) return undefined
    const file = unless(['ENOENT', 'EACCES'], () => this.#disk.open(this.#absolute(path), 'read'))
    if (file === undefined) return undefined
    let bytes: Buffer
    try {
      // Asking for one byte more shows in a single call whether the file has grown.
      const into = this.#buffer.subarray(0, stat.size + 1)
      const count = this.#disk.read(file, into, 0)
      bytes = count === stat.size ? into.subarray(0, count) : readAt(this.#disk, file, this.#buffer, 0)
    } finally {
      this.#disk.close(file)
    }
    if (bytes.length > LARGE_OBJECT_BYTES) return undefined
    if (isCredentialFile(path, bytes)) return WITHHELD
    bytes = this.#left.mask(path, bytes)
    return { kind: kindOf(stat), sizeBytes: bytes.length, link: this.#writer.put(bytes) }
  }

  /** Undefined for what has vanished, and for sockets, pipes and devices, which Git leaves out too. */
  async #freezeOther(path: string, stat: FileStat): Promise<Entry | undefined> {
    const absolute = this.#absolute(path)
    if (!this.#disk.lstat(absolute)) return undefined
    if (isSymlink(stat)) {
      const target = this.#disk.readLink(absolute)
      return { kind: 'symlink', sizeBytes: target.length, link: this.#writer.put(target) }
    }
    if (isFolder(stat)) {
      const repository = repositoryAt(this.#disk, absolute)
      if (!repository) return undefined
      const revision = (await readRevision({ root: absolute, env: this.#project.env, repository })) ?? ''
      return { kind: 'repository', sizeBytes: revision.length, link: this.#writer.put(revision) }
    }
    if (!isFile(stat)) return undefined
    if (isCredentialFile(path) || this.#left.has(path)) return WITHHELD
    return { kind: kindOf(stat), ...(await this.#writer.putChunks(() => readChunks(this.#disk, absolute))) }
  }

  #absolute(path: string): string {
    return `${this.#project.root}/${path}`
  }
}
