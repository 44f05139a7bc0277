import * as v from 'valibot'
import { bestEffort, listIfPresent, makeFolders, randomName, removeAll } from '../disk-files.ts'
import { sha256 } from '../link.ts'
import { HashSchema } from '../node.ts'
import { putNode } from '../objects.ts'
import type { Project } from '../project.ts'
import type { State } from '../state.ts'
import type { Transaction } from '../transaction.ts'
import { type Backend, openBackend, type RemoteOptions } from './backend.ts'
import { RemotePages } from './pages.ts'
import { RemoteLog, START } from './remote-log.ts'

const MarkSchema = v.strictObject({ number: v.number(), id: v.nullable(HashSchema) })

/** How far this store has got with one remote. */
const ProgressSchema = v.strictObject({
  type: v.literal('remote'),
  /** The newest entry of its log that was seen. It must still be there. */
  seen: MarkSchema,
  /** All that its log added up to here has been pulled. */
  pulled: MarkSchema,
  /** All that this store's operations added up to this number has been pushed. */
  pushed: v.number(),
  /** How often a rewrite was accepted. */
  rewrites: v.optional(v.number(), 0),
})
export type Progress = v.InferOutput<typeof ProgressSchema>

const NO_PROGRESS: Progress = { type: 'remote', seen: START, pulled: START, pushed: 0, rewrites: 0 }

/** One push, pull or repack. */
export interface Session {
  project: Project
  /**
   * Names the remote in refs and in the operation log, which hold no addresses. It changes with each accepted rewrite,
   * since nothing that was pulled or agreed before says what the remote has now.
   */
  id: string
  backend: Backend
  log: RemoteLog
  /** Whether anything was ever pushed there. */
  exists: boolean
  progress: Progress
  /** For packs on their way in or out. It is removed afterwards. */
  transferFolder(): string
}

export async function withSession<T>(
  project: Project,
  options: RemoteOptions,
  use: (session: Session) => Promise<T>,
): Promise<T> {
  const { store } = project
  const { host } = store
  const backend = await openBackend(project, options)
  const pages = new RemotePages(store, backend, nameOf(backend))
  const log = new RemoteLog(host, backend, pages)
  const saved = store.refresh().refs.get(progressRef(backend))
  const reached = saved ? store.objects.readNode(ProgressSchema, saved) : NO_PROGRESS
  const progress = options.acceptRewrite ? { ...NO_PROGRESS, rewrites: reached.rewrites + 1 } : reached
  const id = nameOf(backend) + (progress.rewrites > 0 ? `-${progress.rewrites}` : '')
  const exists = await log.open()
  await log.assertHolds(progress.seen)

  // Inside `cache/`, so that a purge clears what a killed transfer left.
  const parent = `${store.path}/cache/transfers`
  const folder = `${parent}/${host.owner()}.${randomName()}`
  let isMade = false
  const transferFolder = () => {
    if (isMade) return folder
    store.create()
    makeFolders(host.disk, folder, { permissions: 0o700 })
    isMade = true
    return folder
  }
  try {
    const result = await use({ project, id, backend, log, exists, progress, transferFolder })
    pages.saveCache()
    return result
  } finally {
    bestEffort(() => {
      const isOver = (name: string) => `${parent}/${name}` === folder || host.isDead(name.split('.')[0] ?? '')
      for (const name of listIfPresent(host.disk, parent).filter(isOver)) removeAll(host.disk, `${parent}/${name}`)
    })
  }
}

export function saveProgress(
  session: Session,
  transaction: Transaction,
  state: State,
  reached: Partial<Progress>,
): void {
  state.refs.set(
    progressRef(session.backend),
    putNode(transaction, { ...session.progress, seen: session.log.head, ...reached }),
  )
}

const nameOf = ({ address }: Backend) => sha256(address).slice(0, 16)
const progressRef = (backend: Backend) => `:remotes/${nameOf(backend)}`
