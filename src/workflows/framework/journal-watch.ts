import { watch } from 'node:fs'
import { join } from 'node:path'
import { type Journal, testCommands } from '../../verify/framework/journal.ts'
import type { SetupRequest } from '../../verify/framework/request.ts'
import type { Settings } from './options.ts'
import { ifReadable, readJournal, readRecord } from './paths.ts'
import { formatSavedRequest, savedRequestPath, writeSavedRequest } from './saved-request.ts'

const LOOK_EVERY_MS = 200

/**
 * Follows the journal while an agent writes it. The request is saved as soon as there is a `run_id`, so that a killed
 * run can be resumed, and the contract is noted as soon as there is one, so that it cannot be narrowed afterwards.
 */
export class JournalWatch {
  /** The first journal that was seen to hold test commands. */
  frozen: Journal | undefined
  /** Whether `restoreSavedRequest` had to write. */
  hasRestored = false
  readonly #settings: Settings
  readonly #request: SetupRequest
  #saved: { runId: string; bytes: Buffer } | undefined
  #last: Buffer | undefined

  constructor(settings: Settings, request: SetupRequest) {
    this.#settings = settings
    this.#request = request
    this.#last = settings.previous.bytes
    const runId = settings.previous.journal?.runId
    if (runId && settings.savedBytes) this.#saved = { runId, bytes: settings.savedBytes }
  }

  async during<T>(work: () => Promise<T>): Promise<T> {
    const { project, folder } = this.#settings.place
    // A half-written journal is no fault yet. Events come at once, and the timer covers disks that send none.
    const look = () => ifReadable(() => this.look())
    const watcher = ifReadable(() => watch(join(project.root, folder), look).on('error', look))
    const timer = setInterval(look, LOOK_EVERY_MS)
    try {
      return await work()
    } finally {
      clearInterval(timer)
      watcher?.close()
      look()
    }
  }

  look(): void {
    const { place, previous, digests } = this.#settings
    const request = this.#request
    const bytes = readRecord(place.project, place.journal)
    if (!bytes || this.#last?.equals(bytes)) return
    this.#last = bytes
    const journal = readJournal(place, bytes)
    if (!journal?.runId || (!request.resume && journal.runId === previous.journal?.runId)) return
    // A new run_id does not release a contract that was frozen under another.
    if (testCommands(journal)) this.frozen = { ...(this.frozen ?? journal), runId: journal.runId }
    if (request.resume || this.#saved?.runId === journal.runId) return
    if (journal.scope !== request.scope || journal.operation !== request.operation) return
    this.#saved = { runId: journal.runId, bytes: formatSavedRequest(place, journal.runId, request, digests) }
    writeSavedRequest(place, journal.runId, this.#saved.bytes)
  }

  /** Puts the saved request back as it was written. False if it had been altered; one that is merely gone was not. */
  restoreSavedRequest(): boolean {
    if (!this.#saved) return true
    const { place } = this.#settings
    const { runId, bytes } = this.#saved
    const found = ifReadable(() => readRecord(place.project, savedRequestPath(place, runId)))
    this.hasRestored = !found?.equals(bytes)
    if (this.hasRestored) writeSavedRequest(place, runId, bytes)
    return found?.equals(bytes) ?? true
  }
}
