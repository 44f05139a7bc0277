import { createHash } from 'node:crypto'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Masker } from '../../run/masker.ts'
import { isCredentialFile } from '../../store/credential-files.ts'
import { declaredOutputs } from '../../store/declared-outputs.ts'
import { type FileStat, isFile, isFolder, isSymlink } from '../../store/disk.ts'
import { bestEffort, readChunks, readFile, unless } from '../../store/disk-files.ts'
import {
  captureFile,
  type FileChange,
  type FileState,
  isInState,
  keepInVault,
  vaultFolder,
} from '../../store/file-state.ts'
import { DEFAULT_EVIDENCE_FOLDER, type Frozen, freezeProject } from '../../store/freeze.ts'
import { type Listing, listProject } from '../../store/listing.ts'
import { childPath, isWithin } from '../../store/names.ts'
import { LARGE_OBJECT_BYTES } from '../../store/pack.ts'
import type { Project } from '../../store/project.ts'
import { isOwnName, relativeInside } from '../../store/project-paths.ts'
import { kindOf } from '../../store/stat-cache.ts'
import type { Transaction } from '../../store/transaction.ts'
import { type Entry, WITHHELD } from '../../store/tree.ts'
import { foldersAbove } from '../../verify/tests/test-paths.ts'
import { graft } from './graft.ts'
import { type IgnoreRules, ignoredBy, readIgnoreRules } from './ignore-rules.ts'
import { ifReadable, readRecord, statOf } from './paths.ts'

/** A file written this recently could be written again without its times changing. */
const RACY_MS = 2000

interface Watched {
  declared: string[]
  omit: string[]
  /** The folders of the set-up's records, which are frozen even if they are ignored. */
  records: string[]
  /** What an agent wrote goes to the vault if it holds a secret. A tree gets a masked copy, or none of a record. */
  masker: Masker
}

/**
 * Freezes the project before and after a set-up, and works out how to take that back. What it knows of the state before
 * is held in memory, where no agent can reach it.
 */
export class ProjectWatch {
  readonly #project: Project
  readonly #transaction: Transaction
  readonly #declared: string[]
  readonly #watched: Watched
  readonly #before = new Map<string, { entry: Entry; stat: FileStat }>()
  readonly #vaulted = new Map<string, FileState>()
  readonly #startedMs = Date.now()
  #rules: IgnoreRules = new Map()

  constructor(project: Project, transaction: Transaction, paths: Watched) {
    this.#project = project
    this.#transaction = transaction
    // Git usually ignores these, and they are the files that a user can least afford to lose.
    const credentials = project.store.host.disk.list(project.root).filter((name) => isCredentialFile(name))
    this.#declared = [
      ...paths.declared,
      ...paths.records,
      ...credentials.filter((name) => isFile(statOf(project, name))),
    ]
    this.#watched = paths
  }

  async freezeBefore(): Promise<Frozen> {
    const project = this.#project
    const secret = this.#secretRecords()
    const frozen = await freezeProject(project, this.#transaction, {
      ...this.#without(secret, this.#declared),
      onFile: (path, entry, stat) => this.#before.set(path, { entry, stat }),
    })
    this.#rules = await readIgnoreRules(project, this.#before.keys())
    for (const path of [...frozen.withheld, ...secret]) {
      const chunks = readChunks(project.store.host.disk, join(project.root, path))
      const content = unless(['EACCES'], () => keepInVault(this.#transaction, chunks))
      const stat = statOf(project, path)
      if (!content || !stat) continue
      this.#vaulted.set(path, { content, mode: stat.mode })
      this.#before.set(path, { entry: WITHHELD, stat })
    }
    return frozen
  }

  /** A new ignore rule does not hide a file that was there, and a dropped one does not make an old file look new. */
  async freezeAfter(): Promise<Frozen & { leaking: string[] }> {
    const { listed, isRuledAnew, wasIgnored } = await this.#list()
    const isListed = new Set(listed)
    const hidden = [...this.#before.keys()].filter((path) => !isListed.has(path) && !isFolder(this.#stat(path)))
    const uncovered = isRuledAnew ? listed.filter((path) => this.#isOld(path, wasIgnored)) : []
    const leftOut = new Set([...this.#secretRecords(), ...uncovered])
    const leaking = [...listed, ...hidden].filter((path) => !leftOut.has(path) && this.#gainedSecret(path))
    const frozen = await freezeProject(this.#project, this.#transaction, {
      ...this.#without([...leftOut, ...leaking], [...this.#declared, ...hidden]),
      distrustCache: true,
    })
    let { tree } = frozen
    for (const path of leaking) {
      const stat = this.#stat(path)
      if (!stat) continue
      const copy = await this.#transaction.putChunks(() => this.#watched.masker.chunks(this.#chunks(path)))
      tree = graft(this.#transaction, tree, path, { kind: kindOf(stat), ...copy }).link
    }
    return { ...frozen, tree, leaking }
  }

  /** Whether a folder that appeared now would count as made by the set-up. */
  wouldShow(folder: string): boolean {
    return !this.#stat(folder) && !ignoredBy(this.#project, this.#rules)(`${folder}/`)
  }

  changedCredentials(): string[] {
    const isChanged = ([path, state]: [string, FileState]) =>
      this.#stat(path) !== undefined && !isInState(this.#project, path, state)
    return [...this.#vaulted].filter(isChanged).map(([path]) => path)
  }

  /** Every change since `freezeBefore`, with both versions stored, and the folders that are new. */
  async changes(): Promise<{ files: FileChange[]; folders: string[] }> {
    const { listed, isRuledAnew, wasIgnored } = await this.#list()
    const shown = isRuledAnew ? [...listed, ...this.#walk('', wasIgnored)] : listed
    const created = shown.filter((path) => !this.#isOld(path, wasIgnored))
    const secret = this.#secretRecords()
    const files: FileChange[] = []
    for (const path of [...new Set([...this.#before.keys(), ...created])].sort()) {
      const old = this.#before.get(path)
      const stat = this.#stat(path)
      if (old?.entry.kind === 'repository' || (old && stat && this.#isUntouched(old.stat, stat))) continue
      const before =
        old && (old.entry.link ? { content: old.entry.link, mode: old.stat.mode } : this.#vaulted.get(path))
      if (old && !before) continue
      const isThere = isFile(stat) || isSymlink(stat)
      if (before ? isThere && isInState(this.#project, path, before) : !isThere) continue
      const after =
        stat && isThere ? await this.#capture(path, stat, secret.includes(path) || this.#gainedSecret(path)) : null
      files.push({ path, before: before ?? null, after })
    }
    const existed = new Set([...this.#before.keys()].flatMap((path) => [...foldersAbove(path)]))
    const folders = new Set(files.flatMap(({ path }) => [...foldersAbove(path)]))
    return { files, folders: [...folders].filter((folder) => folder !== '' && !existed.has(folder)).sort() }
  }

  /** Destroys the copies of credential files that `kept` does not need. */
  dropCopies(kept: FileChange[]): void {
    const { store } = this.#project
    for (const [path, { content }] of this.#vaulted) {
      if (!kept.some((each) => each.path === path))
        bestEffort(() => store.host.disk.remove(`${vaultFolder(store)}/${content}`))
    }
  }

  async #capture(path: string, { mode }: FileStat, isSecret: boolean): Promise<FileState | null> {
    if (!isSecret) return captureFile(this.#project, this.#transaction, path)
    return { content: keepInVault(this.#transaction, this.#chunks(path)), mode }
  }

  #chunks(path: string): Iterable<Uint8Array> {
    return readChunks(this.#project.store.host.disk, join(this.#project.root, path))
  }

  /** Whether a file that would be frozen is new or changed, and holds a secret. */
  #gainedSecret(path: string): boolean {
    const [old, stat] = [this.#before.get(path), this.#stat(path)]
    if (!stat || !isFile(stat) || (old && this.#isUntouched(old.stat, stat))) return false
    const isLeaking = () => {
      if (old?.entry.link && isInState(this.#project, path, { content: old.entry.link, mode: stat.mode })) return false
      if (digestOf(this.#chunks(path)) === digestOf(this.#watched.masker.chunks(this.#chunks(path)))) return false
      const isSmall = stat.size <= LARGE_OBJECT_BYTES
      return !isCredentialFile(path, isSmall ? Buffer.concat([...this.#chunks(path)]) : undefined)
    }
    return unless(['EACCES', 'ENOENT'], isLeaking) ?? false
  }

  #entriesOf(folder: string): string[] {
    const { root, store } = this.#project
    return isFolder(this.#stat(folder))
      ? store.host.disk.list(join(root, folder)).map((name) => childPath(folder, name))
      : []
  }

  #secretRecords(): string[] {
    return this.#watched.records
      .flatMap((folder) => this.#entriesOf(folder))
      .filter((path) => {
        const bytes = path.endsWith('.md') && ifReadable(() => readRecord(this.#project, path))
        return bytes && !this.#watched.masker.bytes(bytes).equals(bytes)
      })
  }

  /** What to freeze. A declared folder would bring back all that is in it, so those of the records are spelled out. */
  #without(paths: string[], declared: string[]): { declared: string[]; omit: string[] } {
    const omit = new Set([...this.#watched.omit, ...paths])
    const spelled = declared.flatMap((path) => (this.#watched.records.includes(path) ? this.#entriesOf(path) : path))
    return { declared: spelled.filter((path) => !omit.has(path)), omit: [...omit] }
  }

  async #list() {
    const project = this.#project
    const listed = [...pathsOf(await listProject(project, this.#declared, this.#leftOut()), '')]
    const isRuledAnew = !isDeepStrictEqual(await readIgnoreRules(project, listed), this.#rules)
    return { listed, isRuledAnew, wasIgnored: isRuledAnew ? ignoredBy(project, this.#rules) : () => false }
  }

  #leftOut(): string[] {
    const store = relativeInside(this.#project.root, this.#project.store.path)
    return [
      DEFAULT_EVIDENCE_FOLDER,
      ...declaredOutputs(this.#project),
      ...this.#watched.omit,
      ...(store ? [store] : []),
    ]
  }

  /** Whether a file that was not frozen may have been there all along, out of sight. */
  #isOld(path: string, wasIgnored: (path: string) => boolean): boolean {
    if (this.#before.has(path) || this.#declared.some((each) => each !== '' && isWithin(path, each))) return false
    const isOlder = (this.#stat(path)?.ctimeMs ?? Number.POSITIVE_INFINITY) < this.#startedMs - RACY_MS
    return isOlder || wasIgnored(path)
  }

  /** The files that the old rules show. A folder that ignores itself stays out of sight whatever is undone. */
  *#walk(folder: string, wasIgnored: (path: string) => boolean, leftOut = this.#leftOut()): Generator<string> {
    const { disk } = this.#project.store.host
    const absolute = join(this.#project.root, folder)
    const entries = disk.listWithKinds(absolute)
    const own = entries.has('.gitignore') ? bestEffort(() => readFile(disk, `${absolute}/.gitignore`)) : undefined
    if (folder !== '' && (entries.has('.git') || /^\*\r?$/m.test(String(own)))) return
    for (const [name, isSubfolder] of entries) {
      const path = childPath(folder, name)
      if (name === '.git' || isOwnName(name) || leftOut.includes(path) || wasIgnored(isSubfolder ? `${path}/` : path))
        continue
      if (isSubfolder) yield* this.#walk(path, wasIgnored, leftOut)
      else yield path
    }
  }

  #isUntouched(old: FileStat, now: FileStat): boolean {
    const isSame = (['ino', 'size', 'mode', 'mtimeMs', 'ctimeMs'] as const).every((key) => old[key] === now[key])
    return isSame && now.ctimeMs < this.#startedMs - RACY_MS
  }

  #stat(path: string): FileStat | undefined {
    return unless(['ENOTDIR'], () => statOf(this.#project, path))
  }
}

function digestOf(chunks: Iterable<Uint8Array>): string {
  const hash = createHash('sha256')
  for (const chunk of chunks) hash.update(chunk)
  return hash.digest('hex')
}

function* pathsOf(listing: Listing, folder: string): Generator<string> {
  for (const [name, below] of listing) {
    if (isOwnName(name)) continue
    if (below) yield* pathsOf(below, childPath(folder, name))
    else yield childPath(folder, name)
  }
}
