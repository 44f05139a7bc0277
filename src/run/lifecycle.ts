import { TeaError, toTeaError } from '../errors.ts'
import { formatJson } from '../parse.ts'
import { bestEffort, makeFolders, randomName, removeAll } from '../store/disk-files.ts'
import { readRevision } from '../store/git.ts'
import { type Hash, Link, shortId } from '../store/link.ts'
import { type Run, type RunKind, runLink, type StartRecord } from '../store/manifest.ts'
import { putNode } from '../store/objects.ts'
import type { LogEntry } from '../store/operation-log.ts'
import type { Project } from '../store/project.ts'
import type { State } from '../store/state.ts'
import { type Transaction, transact } from '../store/transaction.ts'
import { type Entry, putFiles } from '../store/tree.ts'
import type { Judge, Judgement } from '../verify/judge.ts'
import { openMemo } from './memo.ts'
import { type Ending, endingOf, type Gathered, recordRun, unjudged } from './record.ts'
import { recoverBeforeWriting } from './recovery.ts'
import { putAttempts, type Started, spoolFolder, startedRef } from './spool.ts'

export interface RunSpec {
  kind: RunKind
  key: string
  /** Stored as `request.json`, unless it is the link to one. Paths in it are project-relative. */
  request: unknown
  /** The frozen tree, usually from `freezeProject`. */
  input: Link
}

/**
 * The life of every kind of run: `freeze` stores the inputs, then `work` makes any attempts, judges and seals.
 * If `work` throws after an attempt has begun, the run is sealed as failed. Before that, nothing is recorded.
 */
export async function withRun<Spec extends RunSpec, T>(
  project: Project,
  freeze: (transaction: Transaction) => Promise<Spec>,
  work: (run: OpenRun, spec: Spec) => Promise<T>,
): Promise<T> {
  await recoverBeforeWriting(project)
  return transact(project.store, async (transaction) => {
    const time = project.store.host.now().toISOString()
    const revision = readRevision(project)
    revision.catch(() => {})
    const spec = await freeze(transaction)
    transaction.endFrame()
    const run = new OpenRun(project, transaction, {
      type: 'start',
      kind: spec.kind,
      key: spec.key,
      request: spec.request instanceof Link ? spec.request : transaction.put(formatJson(spec.request)),
      input: spec.input,
      revision: await revision,
      time,
      nonce: randomName(),
    })
    try {
      return await work(run, spec)
    } catch (error) {
      // If sealing fails too, the start record is still there, and recovery seals it as interrupted.
      if (run.isUnfinished) await run.fail(error).catch(() => {})
      throw error
    }
  })
}

export class OpenRun {
  readonly project: Project
  readonly transaction: Transaction
  readonly start: StartRecord
  readonly startLink: Link
  /** The tree of the project after work that changes it. */
  after: Link | null = null
  readonly #context = new Map<string, Uint8Array | string | Entry>()
  readonly #uses = new Set<Hash>()
  readonly #memo: ReturnType<typeof openMemo>
  #attemptCount = 0
  #seen: LogEntry | undefined
  #isSealed = false
  #judged: Gathered | undefined

  constructor(project: Project, transaction: Transaction, start: StartRecord) {
    this.project = project
    this.transaction = transaction
    this.start = start
    this.startLink = putNode(transaction, start)
    this.#memo = openMemo(project.store, start.kind)
  }

  /** The cache that the judge gets. It is read before any agent starts, and held in memory. */
  get memo() {
    return this.#memo.memo
  }

  get isUnfinished(): boolean {
    return this.#attemptCount > 0 && !this.#isSealed
  }

  /** Records something from the world that the judge needs, at `path` below `context/`. */
  addContext(path: string, content: Uint8Array | string | Entry): void {
    this.#context.set(path, content)
  }

  /** Links a run that the verdict rests on, so that it is kept and exported with this one. */
  use(run: Hash): void {
    this.#uses.add(run)
  }

  /**
   * Makes the freeze durable, and returns a folder inside the store for the next attempt. Whatever is written there
   * becomes `attempt-N/`, even if this process is killed, so it must already be masked.
   */
  async beginAttempt(): Promise<{ number: number; folder: string }> {
    const { project, transaction, startLink: start } = this
    const { host } = project.store
    this.#memo.load()
    const context = putFiles(transaction, this.#context).link
    const started: Started = { type: 'started', start, context, owner: host.owner(), scopes: { ...project.scopes } }
    await transaction.commit('start', (state, draft) => {
      draft.subject = `${this.start.kind}/${this.start.key}`
      state.refs.set(startedRef(start.hash), putNode(transaction, started))
    })
    this.#seen ??= project.store.state.entry
    const number = ++this.#attemptCount
    const folder = `${spoolFolder(project.store, start.hash)}/attempt-${number}`
    makeFolders(host.disk, folder, { permissions: 0o700, sync: true })
    return { number, folder }
  }

  /** Whether the operation log still holds what it held when the first attempt began. */
  isHistoryIntact(): boolean {
    try {
      return !this.#seen || this.project.store.log.read(this.#seen.operation.number).id === this.#seen.id
    } catch (error) {
      if (error instanceof TeaError) return false
      throw error
    }
  }

  /** Stores the attempts and context as they are now, and judges them. `seal` records exactly what was last judged. */
  async judge<Verdict>(judge: Judge<Verdict>): Promise<Judgement<Verdict> & { ending: Ending }> {
    const gathered = await this.#gather()
    const { kind, key, revision, request, input, time: startedAt } = this.start
    const frozen = { start: this.startLink.hash, startedAt, kind, key, revision, request, input }
    const judgement = await judge.judge({ ...frozen, ...gathered, objects: this.transaction.objects, memo: this.memo })
    this.#judged = gathered
    return { ...judgement, ending: endingOf(this.transaction, judge.rules, judgement) }
  }

  /** Records the run. `also` may move other refs in the same operation. */
  async seal(ending: Ending, also?: (state: State, run: Run) => void): Promise<Run> {
    this.#judged ??= await this.#gather()
    return this.transaction.commit(this.start.kind, (state, draft) => {
      const run = this.record(state, ending)
      draft.subject = shortId(run.id)
      also?.(state, run)
      return run
    })
  }

  /** Seals a run that reached no verdict, with the reason. */
  async fail(error: unknown, status: 'failed' | 'interrupted' = 'failed'): Promise<Run> {
    const { code, message } = toTeaError(error)
    this.#judged = undefined
    const reason = message.replaceAll(`${this.project.root}/`, '')
    return this.seal(unjudged(this.transaction, status, { code, reason }))
  }

  /** Adds the judged run to a state, for a commit that does more than that, such as the end of a file transaction. */
  record(state: State, ending: Ending): Run {
    const { project, transaction, start, startLink } = this
    if (!this.#judged) throw new TypeError('A run must be judged before it is recorded.')
    state.refs.delete(startedRef(startLink.hash))
    transaction.afterCommit(() => {
      if (this.#isSealed || !project.store.state.summaryOf(run.id)) return
      this.#isSealed = true
      this.#memo.save()
      if (this.#attemptCount === 0) return
      bestEffort(() => removeAll(project.store.host.disk, spoolFolder(project.store, startLink.hash)))
    })
    const run = recordRun(transaction, state, project.scopes, { start, startLink, gathered: this.#judged, ending })
    return run
  }

  async #gather(): Promise<Gathered> {
    return {
      context: putFiles(this.transaction, this.#context).link,
      attempts: this.#attemptCount === 0 ? [] : await putAttempts(this.transaction, this.startLink.hash),
      after: this.after,
      uses: [...this.#uses].sort().map(runLink),
    }
  }
}
