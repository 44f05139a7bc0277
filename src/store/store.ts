import { TeaError } from '../errors.ts'
import { bestEffort, listIfPresent, makeFolders, readFileIfPresent, replaceFile, unless } from './disk-files.ts'
import { FrameCache } from './frame-cache.ts'
import { type Host, realHost } from './host.ts'
import type { ObjectReader } from './objects.ts'
import { type LogEntry, OperationLog } from './operation-log.ts'
import { Pack } from './pack.ts'
import { State } from './state.ts'

export const FORMAT_VERSION = 1

/** One store folder. Opening and reading write nothing; a folder that does not exist reads as an empty store. */
export class Store {
  readonly path: string
  readonly host: Host
  readonly log: OperationLog
  readonly packFolder: string
  readonly #packs = new Map<string, Pack>()
  readonly frames = new FrameCache()
  #state: State | undefined
  #live: { state: State; packs: Pack[] } | undefined
  #exists: boolean
  /** A copy made by a tool that leaves out empty folders lacks some. */
  #hasFolders = false
  #writers = 0

  constructor(path: string, host: Host = realHost) {
    this.path = path
    this.host = host
    this.log = new OperationLog(host, `${path}/log`, () => this.#wasBegun())
    this.packFolder = `${path}/packs`
    this.#exists = this.#checkVersion()
  }

  get exists(): boolean {
    return this.#exists
  }

  /** The state as last read or committed. */
  get state(): State {
    return this.#state ?? this.refresh()
  }

  /** Reads from the current state, whichever that is at the time of the call. */
  get objects(): ObjectReader {
    return this.state.objects
  }

  /** Reads the newest state. */
  refresh(): State {
    let entry = this.log.head(this.#state?.number)
    while (!this.#openPacks(entry)) {
      // A merge removed a pack after committing its replacement. If nothing newer exists, the pack is simply lost.
      const newer = this.log.head(entry?.operation.number)
      if (newer?.id === entry?.id) break
      entry = newer
    }
    if (this.#state && this.#state.entry?.id === entry?.id) return this.#state
    this.#state = new State(entry, () => this.packs(), this.log)
    this.#closeReplacedPacks()
    return this.#state
  }

  /** The packs of the current state that exist. Packs that have been replaced follow while a writer may need them. */
  packs(include: 'live' | 'replaced' = 'live'): Pack[] {
    if (include === 'replaced') return [...this.#packs.values()]
    const { state } = this
    if (this.#live?.state !== state) {
      this.#live = { state, packs: state.packs.flatMap((name) => this.#packs.get(name) ?? []) }
    }
    return this.#live.packs
  }

  /** Opens a pack that no operation names yet. The caller closes it. */
  openPack(name: string): Pack {
    return new Pack(this.host.disk, this.packFolder, name, this.frames)
  }

  /** Keeps replaced packs open until the returned function is called, so a writer can save what `gc` dropped. */
  holdPacks(): () => void {
    this.#writers++
    return () => {
      this.#writers--
      this.#closeReplacedPacks()
    }
  }

  /** Makes the folder if need be. The version file comes last, so a store that has one is whole. */
  create(): void {
    if (this.#exists && this.#hasFolders) return
    const { disk } = this.host
    // Throws if the log has been lost, which a new, empty folder would hide.
    if (this.#exists) this.log.head()
    const options = { permissions: 0o700, sync: true }
    for (const folder of [this.path, this.packFolder, this.log.folder]) makeFolders(disk, folder, options)
    this.#hasFolders = true
    if (this.#exists) return
    replaceFile(disk, `${this.path}/.gitignore`, [Buffer.from('*\n')], { sync: true })
    replaceFile(disk, `${this.path}/version`, [Buffer.from(`tea-store ${FORMAT_VERSION}\n`)], { sync: true })
    this.#exists = true
  }

  close(): void {
    for (const pack of this.#packs.values()) bestEffort(() => pack.close())
    this.#packs.clear()
    this.#state = undefined
  }

  #openPacks(entry: LogEntry | undefined): boolean {
    const opened = (entry?.operation.packs ?? []).map((name) => {
      const pack = this.#packs.get(name) ?? unless(['ENOENT'], () => this.openPack(name))
      if (pack) this.#packs.set(name, pack)
      return pack
    })
    return !opened.includes(undefined)
  }

  #closeReplacedPacks(): void {
    if (this.#writers > 0) return
    for (const [name, pack] of this.#packs) {
      if (!this.#state?.packs.includes(name) && this.#packs.delete(name)) bestEffort(() => pack.close())
    }
  }

  /** A stat cache is saved only after a commit, and a pack only once the log's folder is durable. */
  #wasBegun(): boolean {
    const { disk } = this.host
    if (!this.#exists) return false
    if (listIfPresent(disk, `${this.path}/cache`).some((name) => name.startsWith('stat-'))) return true
    return listIfPresent(disk, this.packFolder).length > 0 && !disk.lstat(this.log.folder)
  }

  #checkVersion(): boolean {
    const { disk } = this.host
    // Listed first: a store that is being created gains its other folders only after its version file.
    const names = listIfPresent(disk, this.path)
    const text = readFileIfPresent(disk, `${this.path}/version`)?.toString()
    this.#hasFolders = names.includes('log') && names.includes('packs')
    const isVersion = /^tea-store \d+$/.test(text?.trim() ?? '')
    if (!isVersion && this.#hasFolders && this.log.numbers().length > 0) {
      // The store may have been made since the file was looked for.
      if (text === undefined && disk.lstat(`${this.path}/version`)) return this.#checkVersion()
      throw new TeaError('STORE_DAMAGED', `${this.path}/version is ${text === undefined ? 'missing' : 'damaged'}.`, {
        hint: `Write the line "tea-store ${FORMAT_VERSION}" into that file, then run \`tea fsck\`.`,
        kind: 'check',
      })
    }
    if (text === undefined) {
      if (names.every((name) => /^(log|packs|\.gitignore|\.tea-staged-.*)$/.test(name))) return false
      throw new TeaError('NOT_A_STORE', `${this.path} holds other files and is not a store.`, {
        hint: 'Name an existing store, or a new or empty folder.',
        kind: 'environment',
      })
    }
    if (text.trim() === `tea-store ${FORMAT_VERSION}`) return true
    const found = JSON.stringify(text.trim().slice(0, 40))
    const message = `The store at ${this.path} has format ${found}; this release reads version ${FORMAT_VERSION}.`
    throw new TeaError('STORE_VERSION', message, { hint: 'Upgrade tea-store to open it.', kind: 'environment' })
  }
}
