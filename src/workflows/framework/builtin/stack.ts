import { TeaError } from '../../../errors.ts'
import type { Project } from '../../../store/project.ts'
import type { ProjectFiles } from '../../../verify/test-commands/files.ts'
import type { Test } from '../../../verify/tests/model.ts'
import { folderOf, foldersAbove } from '../../../verify/tests/test-paths.ts'

/** The frozen project, as a stack sees it. */
export interface Survey {
  project: Project
  files: ProjectFiles
  /** The project's own files, without dependencies or build output. */
  paths: string[]
  /** Empty if there is no such file. */
  text(path: string): string
  tests: Test[]
  /** The configured `test_framework`, or `auto`. */
  wanted: string
}

/** One language that `builtin` can set up. */
export interface Stack {
  language: string
  source: RegExp
  /** The values of `test_framework` that mean this stack. */
  frameworks: string[]
  isPresent(survey: Survey): boolean
  /** `tests` are those in this language. With none, the suite comes with a first test. */
  plan(survey: Survey, tests: Test[]): Suite | Promise<Suite>
}

export interface Suite {
  language: string
  framework: string
  command: string
  /** Where CI cannot use the same, as with a virtual environment that is not committed. */
  ciCommand?: string
  configPaths: string[]
  testFolders: string[]
  firstTest?: FirstTest | undefined
  /** What has to be installed here before `command` can run. */
  missing?: string | undefined
  /** Lines for a `.gitignore`, if the project has none. */
  ignored: string[]
  /** Shell commands that prepare a CI machine, after its toolchain. */
  install: string[]
  githubSetup: { uses: string; with?: Record<string, string> }[]
  image: string
}

/** A test that pins what a function of the project returns today. */
export interface FirstTest {
  path: string
  /** A test that writes `<index of a call> <its value>` to the file that `TEA_PROBE` names. */
  probe: string
  pinned(index: number, value: string): string
  /** For when no call gives a value. */
  fallback?: string | undefined
}

export const PINNED_NOTE =
  'The expected value is what the code returned when this test was written. Check that it is right.'

export function unsupported(reason: string): TeaError {
  return new TeaError('BUILTIN_CANNOT', `--agent builtin cannot do this: ${reason}.`, {
    hint: 'Use --agent codex or --agent claude.',
    kind: 'environment',
  })
}

/** The outermost folders that hold these tests. */
export function foldersOf(tests: { file: string }[]): string[] {
  const folders = new Set(tests.map(({ file }) => folderOf(file)))
  const isOutermost = (folder: string) =>
    folder === '' || ![...foldersAbove(folder)].some((outer) => folders.has(outer))
  return [...folders].filter(isOutermost).sort()
}

/** The first of `name(''), name('2'), …` that no file has. */
export function unusedPath(
  { files, project }: Pick<Survey, 'files' | 'project'>,
  name: (suffix: string) => string,
): string {
  for (let number = 1; ; number++) {
    const path = name(number === 1 ? '' : String(number))
    if (isLeftProbe(files, path) || !project.store.host.disk.lstat(`${project.root}/${path}`)) return path
  }
}

/** A probe stays behind if the set-up is killed while it runs. */
export function isLeftProbe(files: ProjectFiles, path: string): boolean {
  return new TextDecoder().decode(files.read(path)?.subarray(0, 80)).includes(PROBE_NOTE)
}

export const PROBE_NOTE = 'A temporary probe of tea framework.'
