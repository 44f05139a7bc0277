import type { Intent } from '../../store/file-swap.ts'
import type { Hash } from '../../store/link.ts'
import type { Project } from '../../store/project.ts'
import { applyEdit, type Edit, editOf } from '../../verify/change/edit.ts'
import { foldersAbove, spelling } from '../../verify/change/paths.ts'
import { type ChangePlan, MAX_FILES, type Operation } from '../../verify/change/plan.ts'
import { type Problem, problemsOf, Refusal, refuse } from '../../verify/change/refusal.ts'
import type { App } from './app.ts'
import { targetResolver } from './change-path.ts'
import { type CurrentFile, pendingIntent, readRecoveredFile } from './old-files.ts'

/** One file that an operation wants changed. */
export interface Wish {
  file: string
  /** A function is given the hash of the file that is there, if any. */
  edit: Edit | ((actual: string | null) => Edit)
  /** The kind of generator that made it. */
  generator?: string
  isGenerated?: true
}

/** A wish that has been checked against the project. */
export interface Target extends Omit<Wish, 'edit'> {
  operation: Operation
  /** With links resolved. */
  path: string
  edit: Edit
  oldHash: Hash | null
  /** Checks the precondition again. The bytes are not held, since a plan may name a hundred large files. */
  versions(): { before: CurrentFile | null; after: Buffer | null }
}

export interface TargetOptions {
  /** The app, if the caller has opened it already. */
  app?: App | undefined
  /** For a command that the user typed: `force` then needs no hash, and there is no limit on the number of files. */
  isDirect?: boolean | undefined
}

const foldsCase = process.platform === 'darwin' || process.platform === 'win32'

/** Tries every edit of a plan on its file, writing nothing. It refuses with every problem it finds. */
export async function planTargets(project: Project, plan: ChangePlan, options: TargetOptions = {}): Promise<Target[]> {
  const resolve = targetResolver(project)
  const intent = pendingIntent(project)
  const claim = pathClaims()
  const wishesOf = wishFinder(project, options)
  const targets: Target[] = []
  const problems: Problem[] = []
  let fileCount = 0
  for (const operation of plan.operations) {
    let wishes: Wish[] = []
    try {
      const found = await wishesOf(operation)
      fileCount += found.length
      if (fileCount > MAX_FILES && !options.isDirect) {
        refuse('change-too-many-files', `A plan changes at most ${MAX_FILES} files.`, 'Split it into several plans.')
      }
      wishes = found
    } catch (error) {
      problems.push(...blame(error, operation, 'file' in operation ? { file: spelling(operation.file) } : {}))
    }
    for (const wish of wishes) {
      const file = spelling(wish.file)
      let before: CurrentFile | null | undefined
      try {
        const path = resolve(wish.file, wish.isGenerated)
        before = readRecoveredFile(project, intent, path)
        claim(foldsCase ? path.normalize().toLowerCase() : path, operation.id)
        const edit = typeof wish.edit === 'function' ? wish.edit(before?.hash ?? null) : wish.edit
        applyEdit(edit, before)
        const target = { ...wish, operation, file, path, edit }
        targets.push({ ...target, oldHash: before?.hash ?? null, versions: versionReader(project, intent, target) })
      } catch (error) {
        problems.push(...blame(error, operation, { file, actualSha256: before === null ? null : before?.hash }))
      }
    }
  }
  if (problems.length > 0) throw new Refusal(problems)
  return targets
}

function versionReader(
  project: Project,
  intent: Intent | undefined,
  { operation, file, path, edit }: Omit<Target, 'oldHash' | 'versions'>,
): Target['versions'] {
  return () => {
    let before: CurrentFile | null | undefined
    try {
      before = readRecoveredFile(project, intent, path)
      return { before, after: applyEdit(edit, before) }
    } catch (error) {
      throw new Refusal(blame(error, operation, { file, actualSha256: before === null ? null : before?.hash }))
    }
  }
}

function blame(error: unknown, { id }: Operation, facts: Partial<Problem>): Problem[] {
  return problemsOf(error, 'change-read-failed').map((problem) => ({ ...problem, operation: id, ...facts }))
}

function wishFinder(project: Project, options: TargetOptions): (operation: Operation) => Promise<Wish[]> {
  let { app } = options
  return async (operation) => {
    if (operation.kind !== 'generate' && operation.kind !== 'apply-fix') {
      return [{ file: operation.file, edit: editOf(operation) }]
    }
    app ??= (await import('./app.ts')).openApp(project)
    return operation.kind === 'generate'
      ? (await import('./generated-files.ts')).generatorWishes(app, operation.spec, options.isDirect ?? false)
      : (await import('./fixed-files.ts')).fixWishes(app, operation, project.store.host.now())
  }
}

/** Each file has one operation, and no file is also the folder of another. */
function pathClaims(): (path: string, id: string) => void {
  const files = new Map<string, string>()
  const folders = new Map<string, string>()
  return (path, id) => {
    const parents = foldersAbove(path)
    const twin = files.get(path)
    if (twin !== undefined) {
      const message = `The file is already a target of ${JSON.stringify(twin)}.`
      refuse('change-duplicate-target', message, 'Give each file one operation, or use two plans.')
    }
    const rival = folders.get(path) ?? parents.map((parent) => files.get(parent)).find((each) => each !== undefined)
    if (rival !== undefined) {
      const message = `It and ${JSON.stringify(rival)} need one path to be both a file and a folder.`
      refuse('change-target-conflict', message, 'Choose another path for one of them.')
    }
    files.set(path, id)
    for (const parent of parents) folders.set(parent, id)
  }
}
