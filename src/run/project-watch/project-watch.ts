import { isCredentialFile } from '../../store/credential-files.ts'
import { isFile, isFolder } from '../../store/disk.ts'
import { bestEffort, unless } from '../../store/disk-files.ts'
import { captureFile, isInState, keepInVault } from '../../store/file-state.ts'
import { alwaysOmitted, type Frozen, freezeProject } from '../../store/freeze.ts'
import type { Link } from '../../store/link.ts'
import { listProject } from '../../store/listing.ts'
import { childPath } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { kindOf } from '../../store/stat-cache.ts'
import type { Transaction } from '../../store/transaction.ts'
import { type Entry, WITHHELD } from '../../store/tree.ts'
import type { Masker } from '../masker.ts'
import type { Baseline } from './baseline.ts'
import { type Changes, changesAmong } from './changes.ts'
import { ignoredBy, readIgnoreRules } from './ignore-rules.ts'
import { type Scan, scanProject } from './scan.ts'
import { SecretFiles } from './secret-files.ts'
import { statIn } from './seen-files.ts'

interface Watched {
  declared: string[]
  omit: string[]
  /** The folders of the set-up's records, which are frozen even if they are ignored. */
  records: string[]
  /** Masks the known secrets, and those of these credential files. */
  maskerOf(withheld: string[]): Masker
}

/**
 * Freezes the project before and after a set-up, and works out how to take that back. What it knows of the state before
 * is held in memory, where no agent can reach it. What an agent wrote goes to the vault if it holds a secret; a tree
 * then gets a masked copy, or none of a record.
 */
export class ProjectWatch {
  readonly baseline: Baseline
  readonly #project: Project
  readonly #transaction: Transaction
  readonly #watched: Watched
  readonly #secrets: SecretFiles

  constructor(project: Project, transaction: Transaction, watched: Watched) {
    this.#project = project
    this.#transaction = transaction
    this.#watched = watched
    this.#secrets = new SecretFiles(project, transaction.objects, watched.maskerOf([]))
    // Git usually ignores these, and they are the files that a user can least afford to lose.
    const credentials = this.#entriesOf('').filter((name) => isCredentialFile(name) && isFile(statIn(project, name)))
    const declared = [...watched.declared, ...watched.records, ...credentials]
    const { omit } = watched
    this.baseline = { startedMs: Date.now(), declared, omit, rules: new Map(), files: new Map(), vaulted: new Map() }
  }

  get masker(): Masker {
    return this.#secrets.masker
  }

  async freezeBefore(): Promise<Link> {
    const project = this.#project
    const { baseline } = this
    const records = this.#secretRecords()
    const { tree, withheld } = await freezeProject(project, this.#transaction, {
      ...this.#without(records, baseline.declared),
      onFile: (path, entry, stat) => baseline.files.set(path, { entry, stat }),
    })
    if (withheld.length > 0) this.#secrets.masker = this.#watched.maskerOf(withheld)
    baseline.rules = await readIgnoreRules(project, baseline.files.keys())
    const masked = [...baseline.files.keys()].filter(
      (path) => this.#secrets.left.has(path) && isFile(statIn(project, path)),
    )
    for (const path of new Set([...withheld, ...records, ...masked])) {
      const content = unless(['EACCES'], () => keepInVault(this.#transaction, this.#secrets.chunks(path)))
      const stat = statIn(project, path)
      if (!content || !stat) continue
      baseline.vaulted.set(path, { content, mode: stat.mode })
      baseline.files.set(path, { entry: baseline.files.get(path)?.entry ?? WITHHELD, stat })
    }
    return tree
  }

  /** A later look at the project, for `freezeAfter` and `changes`. */
  scan(): Promise<Scan> {
    return scanProject(this.#project, this.baseline)
  }

  /** A new ignore rule does not hide a file that was there, and a dropped one does not make an old file look new. */
  async freezeAfter(scan: Scan): Promise<Frozen & { leaking: string[] }> {
    const { created, hidden, uncovered } = scan
    const project = this.#project
    const { baseline } = this
    const touched = new Set([...scan.touched].filter((path) => !this.#isAsVaulted(path)))
    const leftOut = [...this.#secretRecords(), ...uncovered]
    const leaking = [...touched, ...created].filter(
      (path) => !leftOut.includes(path) && this.#secrets.isLeaking(baseline, path),
    )
    const masked = new Map<string, Entry | undefined>()
    for (const path of leaking) masked.set(path, await this.#maskedCopy(path))
    const { declared, omit } = this.#without(leftOut, [...baseline.declared, ...hidden])
    const isListed = leftOut.length + hidden.length === 0
    const frozen = await freezeProject(project, this.#transaction, {
      listing: isListed ? scan.listing : await listProject(project, declared, [...alwaysOmitted(project), ...omit]),
      known: () => (path) => masked.get(path) ?? (touched.has(path) ? undefined : this.#untouched(path)),
    })
    return { ...frozen, leaking }
  }

  /** Whether a folder that appeared now would count as made by the set-up. */
  wouldShow(folder: string): boolean {
    return !statIn(this.#project, folder) && !ignoredBy(this.#project, this.baseline.rules)(`${folder}/`)
  }

  /** The withheld files whose bytes changed, which no tree can show. */
  changedCredentials(): string[] {
    const { files, vaulted } = this.baseline
    return [...vaulted.keys()].filter(
      (path) => files.get(path)?.entry.kind === 'withheld' && statIn(this.#project, path) && !this.#isAsVaulted(path),
    )
  }

  /** Every change since `freezeBefore`, with both versions stored. */
  changes(scan: Scan): Promise<Changes> {
    const paths = [...scan.touched, ...scan.createdByOldRules()]
    return changesAmong(this.#project, this.baseline, paths, async (path, mode) =>
      this.#secrets.isLeaking(this.baseline, path)
        ? { content: keepInVault(this.#transaction, this.#secrets.chunks(path)), mode }
        : captureFile(this.#project, this.#transaction, path),
    )
  }

  #isAsVaulted(path: string): boolean {
    const state = this.baseline.vaulted.get(path)
    return state !== undefined && statIn(this.#project, path) !== undefined && isInState(this.#project, path, state)
  }

  /** A nested repository moves to another commit without its folder changing. */
  #untouched(path: string): Entry | undefined {
    const entry = this.baseline.files.get(path)?.entry
    return entry?.kind === 'repository' ? undefined : entry
  }

  async #maskedCopy(path: string): Promise<Entry | undefined> {
    const stat = statIn(this.#project, path)
    return stat && { kind: kindOf(stat), ...(await this.#transaction.putChunks(() => this.#secrets.masked(path))) }
  }

  #entriesOf(folder: string): string[] {
    const { root, store } = this.#project
    if (!isFolder(statIn(this.#project, folder))) return []
    return store.host.disk.list(`${root}/${folder}`).map((name) => childPath(folder, name))
  }

  #secretRecords(): string[] {
    return this.#watched.records
      .flatMap((folder) => this.#entriesOf(folder))
      .filter((path) => path.endsWith('.md') && isFile(statIn(this.#project, path)))
      .filter((path) => bestEffort(() => this.#secrets.holdsSecret(path)))
  }

  /** What to freeze. A declared folder would bring back all that is in it, so those of the records are spelled out. */
  #without(paths: string[], declared: string[]): { declared: string[]; omit: string[] } {
    const omit = new Set([...this.baseline.omit, ...paths])
    const spelled = declared.flatMap((path) => (this.#watched.records.includes(path) ? this.#entriesOf(path) : path))
    return { declared: spelled.filter((path) => !omit.has(path)), omit: [...omit] }
  }
}
