import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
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
import type { Project } from '../../store/project.ts'
import { isOwnName, relativeInside } from '../../store/project-paths.ts'
import type { Transaction } from '../../store/transaction.ts'
import type { Entry } from '../../store/tree.ts'
import { foldersAbove } from '../../verify/tests/test-paths.ts'
import { type IgnoreRules, ignoredBy, readIgnoreRules } from './ignore-rules.ts'
import { statOf } from './paths.ts'

/** A file written this recently could be written again without its times changing. */
const RACY_MS = 2000

/**
 * Freezes the project before and after a set-up, and works out how to take that back. What it knows of the state before
 * is held in memory, where no agent can reach it.
 */
export class ProjectWatch {
  readonly #project: Project
  readonly #transaction: Transaction
  readonly #declared: string[]
  readonly #omit: string[]
  readonly #before = new Map<string, { entry: Entry; stat: FileStat }>()
  readonly #vaulted = new Map<string, FileState>()
  readonly #startedMs = Date.now()
  #rules: IgnoreRules = new Map()

  constructor(project: Project, transaction: Transaction, paths: { declared: string[]; omit: string[] }) {
    this.#project = project
    this.#transaction = transaction
    // Git usually ignores these, and they are the files that a user can least afford to lose.
    const credentials = project.store.host.disk.list(project.root).filter((name) => isCredentialFile(name))
    this.#declared = [...paths.declared, ...credentials.filter((name) => isFile(statOf(project, name)))]
    this.#omit = paths.omit
  }

  async freezeBefore(): Promise<Frozen> {
    const project = this.#project
    const frozen = await freezeProject(project, this.#transaction, {
      declared: this.#declared,
      omit: this.#omit,
      onFile: (path, entry, stat) => this.#before.set(path, { entry, stat }),
    })
    this.#rules = await readIgnoreRules(project, this.#before.keys())
    for (const path of frozen.withheld) {
      const chunks = readChunks(project.store.host.disk, join(project.root, path))
      const content = unless(['EACCES'], () => keepInVault(this.#transaction, chunks))
      const mode = statOf(project, path)?.mode
      if (content && mode) this.#vaulted.set(path, { content, mode })
    }
    return frozen
  }

  /** A new ignore rule does not hide a file that was there, and a dropped one does not make an old file look new. */
  async freezeAfter(): Promise<Frozen> {
    const { listed, isRuledAnew, wasIgnored } = await this.#list()
    const isListed = new Set(listed)
    const hidden = [...this.#before.keys()].filter((path) => !isListed.has(path) && !isFolder(this.#stat(path)))
    const uncovered = isRuledAnew ? listed.filter((path) => this.#isOld(path, wasIgnored)) : []
    return freezeProject(this.#project, this.#transaction, {
      declared: [...this.#declared, ...hidden],
      omit: [...this.#omit, ...uncovered],
      distrustCache: true,
    })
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
      const after = isThere ? await captureFile(this.#project, this.#transaction, path) : null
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

  async #list() {
    const project = this.#project
    const listed = [...pathsOf(await listProject(project, this.#declared, this.#leftOut()), '')]
    const isRuledAnew = !isDeepStrictEqual(await readIgnoreRules(project, listed), this.#rules)
    return { listed, isRuledAnew, wasIgnored: isRuledAnew ? ignoredBy(project, this.#rules) : () => false }
  }

  #leftOut(): string[] {
    const store = relativeInside(this.#project.root, this.#project.store.path)
    return [DEFAULT_EVIDENCE_FOLDER, ...declaredOutputs(this.#project), ...this.#omit, ...(store ? [store] : [])]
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

function* pathsOf(listing: Listing, folder: string): Generator<string> {
  for (const [name, below] of listing) {
    if (isOwnName(name)) continue
    if (below) yield* pathsOf(below, childPath(folder, name))
    else yield childPath(folder, name)
  }
}
