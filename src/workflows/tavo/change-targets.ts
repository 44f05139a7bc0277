import type { Project } from '../../store/project.ts'
import { applyEdit, type Edit, editOf } from '../../verify/change/edit.ts'
import { spelling } from '../../verify/change/paths.ts'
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
  before: CurrentFile | null
  after: Buffer | null
}

export interface TargetOptions {
  /** The app, if the caller has opened it already. */
  app?: App | undefined
  /** For a command that the user typed: `force` then needs no hash, and there is no limit on the number of files. */
  isDirect?: boolean | undefined
}

const foldsCase = process.platform === 'darwin' || process.platform === 'win32'

/** Works out the old and new bytes of every file of a plan, writing nothing. It refuses with every problem it finds. */
export async function planTargets(project: Project, plan: ChangePlan, options: TargetOptions = {}): Promise<Target[]> {
  const resolve = targetResolver(project)
  const intent = pendingIntent(project)
  const claim = pathClaims()
  const wishesOf = wishFinder(project, options)
  const targets: Target[] = []
  const problems: Problem[] = []
  const note = (error: unknown, facts: Partial<Problem>) => {
    for (const problem of problemsOf(error, 'change-read-failed')) problems.push({ ...problem, ...facts })
  }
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
      note(error, { operation: operation.id, ...('file' in operation && { file: spelling(operation.file) }) })
    }
    for (const wish of wishes) {
      const file = spelling(wish.file)
      let before: CurrentFile | null | undefined
      try {
        const path = resolve(wish.file, wish.isGenerated)
        before = readRecoveredFile(project, intent, path)
        claim(foldsCase ? path.normalize().toLowerCase() : path, operation.id)
        const edit = typeof wish.edit === 'function' ? wish.edit(before?.hash ?? null) : wish.edit
        targets.push({ ...wish, operation, file, path, edit, before, after: applyEdit(edit, before) })
      } catch (error) {
        note(error, { operation: operation.id, file, actualSha256: before === null ? null : before?.hash })
      }
    }
  }
  if (problems.length > 0) throw new Refusal(problems)
  return targets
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
    const parents = Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index))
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
