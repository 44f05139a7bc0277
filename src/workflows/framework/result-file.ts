import { basename, dirname, join } from 'node:path'
import * as v from 'valibot'
import { TeaError } from '../../errors.ts'
import { CONFIGURATION_FILES } from '../../run/config/configuration.ts'
import { isFile, isFolder } from '../../store/disk.ts'
import { makeFolders, replaceFile } from '../../store/disk-files.ts'
import { isWithin } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { assertChangeable, resolveInProject } from '../../store/project-paths.ts'
import { type Journal, namedPaths } from '../../verify/framework/journal.ts'
import type { Settings } from './options.ts'
import { ifReadable, locate, readRecord, statOf } from './paths.ts'

/** Tools would read these as their own, even where there was none before. */
const RESERVED =
  /^(package(-lock)?|npm-shrinkwrap|[jt]sconfig(\..*)?|composer|angular|deno|app|cli-request-[0-9a-f]{64}|.*\.checkpoints)\.json$/i
const ResultSchema = v.pipe(v.string(), v.parseJson(), v.object({ completed: v.boolean() }))

/** What neither the result file nor the run folder may touch. */
export function protectedPaths(settings: Settings, journal: Journal | undefined): string[] {
  const { request, configuration, customisation, previous } = settings
  return [
    request.journal,
    ...request.inputs,
    ...(request.instructionsPath === null ? [] : [request.instructionsPath]),
    ...CONFIGURATION_FILES,
    ...configuration.files,
    ...customisation.files,
    // Tests that lie all over the project do not make all of it theirs.
    ...[previous.journal, journal].flatMap((each) => (each ? namedPaths(each) : [])).filter((path) => path !== ''),
  ]
}

/** The real path of `--json`. Only an earlier result is ever replaced, whatever the journal names. */
export function checkResultFile(project: Project, typed: string, guarded: string[]): string {
  const refuse = (reason: string) =>
    new TeaError('BAD_DESTINATION', `--json ${typed} ${reason}, so it was not written.`, {
      hint: 'Name another file, such as setup-result.json.',
    })
  const path = locate({ project, testArtifacts: '' }, typed, '--json')
  if (!/\.json$/i.test(typed)) throw refuse('does not end in .json')
  assertChangeable(project, path)
  const stat = statOf(project, path)
  for (const named of guarded) {
    const other = ifReadable(() => resolveInProject(project, named)) ?? named
    const otherStat = ifReadable(() => statOf(project, other))
    const isAlias = stat && otherStat && stat.ino === otherStat.ino && stat.dev === otherStat.dev
    if (isAlias || isWithin(path, other)) throw refuse(`would overwrite the protected path ${named || '.'}`)
  }
  if (RESERVED.test(basename(path)) || path.startsWith('.claude/')) throw refuse('is a protected file of the project')
  if (!stat) return path
  if (!isFile(stat)) throw refuse('is not a regular file')
  if (stat.nlink > 1) throw refuse('is a hard link to another file, which is protected')
  if (stat.size > 0 && !v.safeParse(ResultSchema, String(readRecord(project, path))).success) {
    throw refuse('is a protected file of the project, not an earlier result')
  }
  return path
}

export function writeResultFile(project: Project, typed: string, guarded: string[], text: string): void {
  const path = join(project.root, checkResultFile(project, typed, guarded))
  const { disk } = project.store.host
  const stat = disk.lstat(path)
  makeFolders(disk, dirname(path))
  replaceFile(disk, path, [Buffer.from(text)], { exactPermissions: stat && stat.mode & 0o7777 })
}

/** So that a set-up that is refused or killed leaves no earlier result standing. Any other file is left alone. */
export function retractResult(project: Project, typed: string, guarded: string[], text: string): void {
  ifReadable(() => {
    if (statOf(project, checkResultFile(project, typed, guarded))) writeResultFile(project, typed, guarded, text)
  })
}

export function checkOutputFolder({ place: { project }, output }: Settings, guarded: string[]): void {
  const stat = statOf(project, output)
  const inside = guarded.find((path) => isWithin(output, path))
  assertChangeable(project, `${output ? `${output}/` : ''}tea-framework`)
  if (inside === undefined && (!stat || isFolder(stat))) return
  const reason = inside === undefined ? 'is not a folder' : `lies in the protected path ${inside || '.'}`
  throw new TeaError('BAD_DESTINATION', `The folder for runs, ${output}, ${reason}.`, {
    hint: 'Name another folder with --output.',
  })
}
