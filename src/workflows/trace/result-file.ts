import { basename, dirname, join } from 'node:path'
import * as v from 'valibot'
import { TeaError } from '../../errors.ts'
import { formatJson } from '../../parse.ts'
import { declaredOutputs, declareOutputs } from '../../store/declared-outputs.ts'
import { isFile, realDisk } from '../../store/disk.ts'
import {
  createFile,
  makeFolders,
  randomName,
  readChunks,
  readFile,
  readFileIfPresent,
  replaceFile,
  unless,
} from '../../store/disk-files.ts'
import { isWithin } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { assertChangeable, resolveInProject } from '../../store/project-paths.ts'
import { transact } from '../../store/transaction.ts'
import { isCode } from './file-kinds.ts'
import { checkPath } from './options.ts'
import { isSameFile } from './scope.ts'

const TRACE_FILE =
  /^(traceability-matrix-.*\.md|(e2e-trace-summary|gate-decision)-.*\.json|live-verification-results\.json|gate-waivers\.md)$/i
const PROJECT_FILE = /\.(md|markdown|toml|ya?ml|xml|lock)$|^(package|package-lock|composer|[jt]sconfig.*)\.json$|^\./i
const json = <S extends v.GenericSchema>(schema: S) => v.pipe(v.string(), v.parseJson(), schema)
const ResultSchema = json(v.object({ schema_version: v.string(), status: v.picklist(['completed', 'failed']) }))
const InputSchema = json(
  v.union([v.object({ criteria: v.array(v.unknown()) }), v.object({ results: v.array(v.unknown()) })]),
)

/**
 * Takes over the file that `--json` names, and returns a function that writes it. From this moment it says that the
 * trace failed, so that not even a killed run leaves an earlier result standing. `inputs` are as they were typed.
 */
export async function claimResultFile(
  project: Project,
  typed: string,
  inputs: string[],
): Promise<(text: string) => void> {
  const { disk } = project.store.host
  const path = checkPath(project, '--json', typed, 'file-or-absent')
  assertChangeable(project, path)
  const absolute = join(project.root, path)
  const stat = disk.lstat(absolute)
  const refuse = (what: string) =>
    new TeaError('BAD_DESTINATION', `--json ${typed} ${what}, and was left as it is.`, {
      hint: 'Name another file, such as trace-result.json.',
    })
  for (const input of inputs.flatMap((each) => resolveIfPossible(project, each))) {
    const isInput = input !== '' && (isWithin(path, input) || isSameFile(stat, disk.lstat(join(project.root, input))))
    if (isInput)
      throw refuse(`${isWithin(path, input) && path !== input ? 'lies in' : 'is'} ${input}, which the trace uses`)
  }
  if (TRACE_FILE.test(basename(path))) throw refuse('has the name of a report or of an input')
  const held = readFileIfPresent(disk, absolute)?.toString()
  if (held && !v.safeParse(ResultSchema, held).success) {
    if (stat && stat.nlink > 1) throw refuse('is a hard link to another file')
    if (isCode(path) || PROJECT_FILE.test(basename(path)) || v.safeParse(InputSchema, held).success) {
      throw refuse("is one of the project's own files")
    }
    // Nothing shows that it is an earlier result, and it may be the only copy.
    if (stat)
      createFile(disk, `${absolute}.before-${randomName().slice(0, 8)}`, readChunks(disk, absolute), {
        exactPermissions: stat.mode & 0o7777,
        sync: true,
      })
  }

  const write = (text: string) => {
    // An agent may have put a link in the way since.
    assertChangeable(project, path)
    makeFolders(disk, dirname(absolute))
    replaceFile(disk, absolute, [Buffer.from(text)], { exactPermissions: stat && stat.mode & 0o7777 })
  }
  write(
    formatJson({
      schema_version: '0.1.0',
      status: 'failed',
      reason: 'The trace has not finished.',
      evidence: null,
      run: null,
    }),
  )
  if (!declaredOutputs(project).includes(path) && !isCode(path) && !PROJECT_FILE.test(basename(path))) {
    await transact(project.store, (transaction) =>
      transaction.commit('declare', (state, draft) => {
        draft.subject = path
        declareOutputs(project, transaction, state, [path])
      }),
    )
  }
  return write
}

/** For a run that ended before it could claim the file, as when its store cannot be opened. Any other file is left alone. */
export function replaceEarlierResult(path: string, text: string): void {
  const real = unless(['ENOENT', 'ENOTDIR'], () => realDisk.realPath(path))
  if (real === undefined || !isFile(realDisk.lstat(real))) return
  if (v.safeParse(ResultSchema, readFile(realDisk, real).toString()).success)
    replaceFile(realDisk, real, [Buffer.from(text)])
}

/** What is wrong with an input's path is reported when the trace checks it. */
function resolveIfPossible(project: Project, typed: string): string[] {
  try {
    return [resolveInProject(project, typed)]
  } catch {
    return []
  }
}
