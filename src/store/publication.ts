import { dirname } from 'node:path/posix'
import * as v from 'valibot'
import { TeaError } from '../errors.ts'
import { declareOutputs } from './declared-outputs.ts'
import { isFile } from './disk.ts'
import { captureFile, type FileChange, isInState, newFileMode } from './file-state.ts'
import { changeFiles } from './file-transaction.ts'
import { type Hash, type Link, shortId } from './link.ts'
import { type Run, readRun, runLink } from './manifest.ts'
import { childPath } from './names.ts'
import { HashSchema, LinkSchema, malformed } from './node.ts'
import { type ObjectReader, putNode } from './objects.ts'
import type { Project } from './project.ts'
import { assertChangeable, resolveInProject } from './project-paths.ts'
import { seriesOf, shownRef, storedRef } from './ref-names.ts'
import type { State } from './state.ts'
import { type Transaction, transact } from './transaction.ts'
import { findEntry, isFileEntry } from './tree.ts'
import { recordReversible } from './undo.ts'

/** The publications of one scope form a stack, which `rollback` pops. `run` is weak, so that old runs can be forgotten. */
const PublicationSchema = v.strictObject({
  type: v.literal('publication'),
  run: HashSchema,
  previous: v.nullable(LinkSchema),
})

export interface Published {
  run: Run
  /** The run that was published before. */
  replaced: Hash | null
  /** The project files that were written or removed. */
  files: string[]
  /** Those of `files` that someone had edited since they were published. `undo` brings the edits back. */
  overwritten: string[]
}

/** Makes a run the published one of its scope, and writes its reports into the project. */
export async function publish(project: Project, run: Run): Promise<Published> {
  assertPublishable(project.store.state, run)
  const series = seriesOf(run)
  return moveTo(project, 'publish', series, (state, transaction) => {
    const previous = state.refs.get(stackRef(project, series)) ?? null
    const isCurrent = previous && state.objects.readNode(PublicationSchema, previous).run === run.id
    return { run, stack: isCurrent ? previous : putNode(transaction, { type: 'publication', run: run.id, previous }) }
  })
}

/** Goes back to the publication before the current one, and revokes the judgements of the run that it takes down. */
export async function rollback(project: Project, key?: string): Promise<Published> {
  const series = seriesToRollBack(project, key)
  return moveTo(project, 'rollback', series, (state) => {
    const top = state.refs.get(stackRef(project, series))
    const stack = top && state.objects.readNode(PublicationSchema, top).previous
    const id = stack && state.objects.readNode(PublicationSchema, stack).run
    if (stack && id && state.summaryOf(id)) return { run: readRun(state.objects, id), stack }
    const reason = id ? `the run published before it, ${shortId(id)}, was forgotten` : 'it has no earlier publication'
    throw new TeaError('NO_EARLIER_PUBLICATION', `${series} cannot be rolled back: ${reason}.`, {
      hint: 'Pick a run from `tea log`, and publish it with `tea publish REV`.',
    })
  })
}

/** The published run of each scope in this workspace. */
export function publishedRuns(project: Project): Run[] {
  const { refs, objects } = project.store.state
  return Array.from(refs.entries(storedRef(project.scopes, 'published/')), ([, link]) => readRun(objects, link.hash))
}

/** The published run of each scope in every workspace. */
export function publishedAnywhere({ store: { state } }: Project): Run[] {
  const refs = [...state.refs.entries('workspace/')].filter(([name]) => shownRef(name).startsWith('published/'))
  return refs.map(([, link]) => readRun(state.objects, link.hash))
}

/** Whether a rollback took this run down, so that nothing should be carried forward from it. */
export function isRevoked(project: Project, id: Hash): boolean {
  return project.store.state.refs.get(storedRef(project.scopes, `revoked/${id}`)) !== undefined
}

/** The files that publishing a run writes, each with its content; null for one that it removes. */
export function reportsOf(objects: ObjectReader, run: Run): { path: string; content: Link | null }[] {
  return run.publishes.map(({ path, output }) => {
    if (output === null) return { path, content: null }
    const entry = findEntry(objects, run.output, output)
    if (!isFileEntry(entry)) throw malformed(`run ${shortId(run.id)} publishes ${output}, which it does not hold`)
    return { path, content: entry.link }
  })
}

/** The reports of a published run that are no longer as it wrote them. */
export function editedReports(project: Project, run: Run): { path: string; change: 'edited' | 'removed' | 'added' }[] {
  return reportsOf(project.store.objects, run)
    .filter(({ path, content }) => !isInState(project, path, content && { content, mode: newFileMode() }, 'bytes'))
    .map(({ path, content }) => {
      const exists = project.store.host.disk.lstat(`${project.root}/${path}`) !== undefined
      return { path, change: !exists ? 'removed' : content ? 'edited' : 'added' }
    })
}

export const describeOverwritten = (path: string) => `${path} had been edited. \`tea undo\` brings that version back.`

type Choose = (state: State, transaction: Transaction) => { run: Run; stack: Link }

function moveTo(project: Project, verb: 'publish' | 'rollback', series: string, choose: Choose): Promise<Published> {
  const { store } = project
  const published = storedRef(project.scopes, `published/${series}`)
  let target: ReturnType<Choose>
  let edited: string[]
  return transact(store, (transaction) =>
    changeFiles(project, transaction, {
      verb,
      async plan() {
        const state = store.refresh()
        target = choose(state, transaction)
        const current = state.refs.get(published)
        const standing = current ? readRun(state.objects, current.hash) : undefined
        edited = (standing ? editedReports(project, standing) : []).flatMap(({ path, change }) =>
          change === 'removed' ? [] : path,
        )
        return planReports(project, transaction, target.run, verb === 'rollback' ? standing : undefined)
      },
      commit(state, draft, done) {
        const { run, stack } = target
        const current = state.refs.get(published)
        const revoked = (id: Hash) => storedRef(project.scopes, `revoked/${id}`)
        const refs = { [published]: runLink(run.id), [stackRef(project, series)]: stack, [revoked(run.id)]: null }
        if (verb === 'rollback' && current) refs[revoked(current.hash)] = putNode(transaction, { type: 'revocation' })
        draft.subject = `${series} ${shortId(run.id)}`
        if (current?.hash !== run.id || done.files.length > 0) {
          recordReversible(project, transaction, state, { verb, subject: draft.subject, refs, ...done })
        }
        const files = done.files.map(({ path }) => path)
        declareOutputs(project, transaction, state, files)
        return {
          run,
          replaced: current?.hash ?? null,
          files,
          overwritten: files.filter((path) => edited.includes(path)),
        }
      },
    }),
  )
}

async function planReports(project: Project, transaction: Transaction, run: Run, leaving?: Run): Promise<FileChange[]> {
  const { objects } = transaction
  const wanted = reportsOf(objects, run)
  // A run that is taken down may have published somewhere else, and its verdict must not stay standing there.
  for (const { path, content } of leaving ? reportsOf(objects, leaving) : []) {
    const isUntouched = content && isInState(project, path, { content, mode: newFileMode() }, 'bytes')
    if (isUntouched && !wanted.some((each) => each.path === path)) wanted.push({ path, content: null })
  }
  const changes: FileChange[] = []
  for (const { path: named, content } of wanted) {
    const path = childPath(
      resolveInProject(project, dirname(named), 'The report folder'),
      named.split('/').at(-1) ?? '',
    )
    assertChangeable(project, path)
    if (content) objects.verify(content)
    const before = await captureFile(project, transaction, path)
    const after = content && { content, mode: before && isFile(before) ? before.mode : newFileMode() }
    if (!isInState(project, path, after)) changes.push({ path, before, after })
  }
  return changes
}

function assertPublishable(state: State, run: Run): void {
  const origin = state.summaryOf(run.id)?.origin
  let reason: string | undefined
  if (run.status !== 'completed') reason = `it ${run.status === 'failed' ? 'failed' : 'was interrupted'}`
  else if (run.publishes.length === 0) reason = `this ${run.kind} run has no reports`
  else if (origin === undefined || origin === 'imported') reason = 'it was imported, and no trusted key signed it'
  if (reason === undefined) return
  throw new TeaError('NOT_PUBLISHABLE', `Run ${shortId(run.id)} cannot be published: ${reason}.`, {
    hint: 'Pick a completed trace from `tea log --kind trace`.',
  })
}

/** `key` may be `epic-4`, `trace/epic-4` or `published/trace/epic-4`. Without one, only one scope may be published. */
function seriesToRollBack(project: Project, key: string | undefined): string {
  const refs = project.store.refresh().refs.entries(storedRef(project.scopes, 'published/'))
  const all = Array.from(refs, ([name]) => shownRef(name).slice('published/'.length))
  const wanted = key?.replace(/^(published|runs)\//, '')
  const matches = all.filter((series) => wanted === undefined || series === wanted || series.endsWith(`/${wanted}`))
  if (matches.length === 1 && matches[0]) return matches[0]
  const near = all.filter((series) => wanted && series.includes(wanted))
  const choices = matches.length > 1 ? matches : near.length > 0 ? near : all
  const listed = `${choices.slice(0, 10).join(', ')}${choices.length > 10 ? ', …' : ''}`
  const hint = all.length > 0 ? `Name one of: ${listed}` : 'Run `tea trace --agent builtin` to publish a first report.'
  if (matches.length > 1) throw new TeaError('AMBIGUOUS_SCOPE', 'Several scopes are published.', { hint })
  throw new TeaError('NOT_PUBLISHED', `Nothing is published${key ? ` for ${key}` : ''} in this worktree.`, { hint })
}

const stackRef = (project: Project, series: string) => storedRef(project.scopes, `publications/${series}`)
