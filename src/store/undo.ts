import * as v from 'valibot'
import { TeaError } from '../errors.ts'
import { FileChangeSchema, isInState, vaultFolder } from './file-state.ts'
import { removeEmptyFolders } from './file-swap.ts'
import { changeFiles } from './file-transaction.ts'
import { Link } from './link.ts'
import { LinkSchema } from './node.ts'
import { type ObjectReader, putNode } from './objects.ts'
import type { Project } from './project.ts'
import { shownRef, storedRef } from './ref-names.ts'
import type { State } from './state.ts'
import { type Transaction, transact } from './transaction.ts'

/** One step on a workspace's undo stack. */
const UndoStepSchema = v.strictObject({
  type: v.literal('undo'),
  verb: v.string(),
  subject: v.string(),
  refs: v.array(v.strictObject({ name: v.string(), before: v.nullable(LinkSchema), after: v.nullable(LinkSchema) })),
  files: v.array(FileChangeSchema),
  /** The folders it made, parents first. */
  folders: v.array(v.string()),
  previous: v.nullable(LinkSchema),
})
export type UndoStep = v.InferOutput<typeof UndoStepSchema>

export interface Reversible extends Pick<UndoStep, 'verb' | 'subject'>, Partial<Pick<UndoStep, 'files' | 'folders'>> {
  /** Stored ref names, and where they move to. Null deletes one. */
  refs?: Record<string, Link | null>
}

/** Moves refs, and notes that and any change of files as one step that `undo` can reverse. Call it inside a commit. */
export function recordReversible(project: Project, transaction: Transaction, state: State, change: Reversible): void {
  const { verb, subject, files = [], folders = [] } = change
  const refs = Object.entries(change.refs ?? {}).map(([name, after]) => {
    const before = state.refs.get(name) ?? null
    moveRef(state, name, after)
    return { name, before, after }
  })
  const stack = storedRef(project.scopes, 'undo')
  const step: UndoStep = { type: 'undo', verb, subject, refs, files, folders, previous: state.refs.get(stack) ?? null }
  state.refs.set(stack, putNode(transaction, step))
}

/** The steps of a stack, newest first. */
export function* undoSteps(objects: ObjectReader, top: Link | null | undefined): Generator<UndoStep> {
  for (let link = top; link; ) {
    const step = objects.readNode(UndoStepSchema, link)
    yield step
    link = step.previous
  }
}

/** Keeps only the newest `count` steps of the stack under the stored ref `name`. Call it inside a commit. */
export function cutUndoStack(transaction: Transaction, state: State, name: string, count: number): void {
  const kept: UndoStep[] = []
  const steps = undoSteps(state.objects, state.refs.get(name))
  // Stops before the first step that goes, which may be unreadable.
  while (kept.length < count) kept.push(steps.next().value)
  moveRef(
    state,
    name,
    kept.reduceRight<Link | null>((previous, step) => putNode(transaction, { ...step, previous }), null),
  )
}

/** Reverses the latest publication, rollback, tag, change or set-up, as a whole or not at all. No run is removed. */
export async function undo(project: Project): Promise<UndoStep> {
  const stack = storedRef(project.scopes, 'undo')
  const readTop = () => {
    const link = project.store.refresh().refs.get(stack)
    if (link) return { link, step: project.store.objects.readNode(UndoStepSchema, link) }
    throw new TeaError('NOTHING_TO_UNDO', 'There is nothing to undo in this worktree.', {
      hint: 'Publications, rollbacks, tags, changes and set-ups can be undone. `tea op log` lists what was done.',
    })
  }
  let top = readTop()
  await transact(project.store, (transaction) =>
    changeFiles(project, transaction, {
      verb: 'undo',
      async plan() {
        top = readTop()
        assertReversible(project, top.step)
        return top.step.files.map(({ path, before, after }) => ({ path, before: after, after: before }))
      },
      commit(state, draft) {
        const { link, step } = top
        draft.subject = `${step.verb} ${step.subject}`
        for (const { name, before, after } of [...step.refs, { name: stack, before: step.previous, after: link }]) {
          if (state.refs.get(name)?.hash !== after?.hash) throw refused(step, `${shownRef(name)} has moved since`)
          moveRef(state, name, before)
        }
      },
    }),
  )
  removeEmptyFolders(project, top.step.folders)
  return top.step
}

function assertReversible(project: Project, step: UndoStep): void {
  const { store } = project
  const isGone = (content: Link | string) =>
    content instanceof Link
      ? store.objects.state(content) !== 'intact'
      : !store.host.disk.lstat(`${vaultFolder(store)}/${content}`)
  const gone = step.files.filter(({ before, after }) => [before, after].some((state) => state && isGone(state.content)))
  if (gone.length > 0) throw refused(step, `the stored bytes of ${gone.map(({ path }) => path).join(', ')} are gone`)
  const drifted = step.files.filter(({ path, after }) => !isInState(project, path, after))
  if (drifted.length > 0) throw refused(step, `${drifted.map(({ path }) => path).join(', ')} changed since`)
}

/** Null deletes the ref. */
export function moveRef(state: State, name: string, link: Link | null): void {
  if (link) state.refs.set(name, link)
  else state.refs.delete(name)
}

function refused(step: UndoStep, reason: string): TeaError {
  return new TeaError('UNDO_REFUSED', `Cannot undo ${step.verb} ${step.subject}: ${reason}.`, {
    hint: 'Nothing was changed. Put those back as that step left them, or make the change you want directly.',
    kind: 'check',
  })
}
