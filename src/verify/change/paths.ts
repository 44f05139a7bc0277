import { isGitFolderName } from '../../store/project-paths.ts'

const MAX_NAME_BYTES = 255
const TOOL_FOLDER = /(?:^|\/)(node_modules|\.tavo\/(?:build|generated))[. ]*(?:\/|$)/i

/** A path as receipts name it. */
export function spelling(file: string): string {
  return file.replaceAll('\\', '/')
}

/** Without `.` and empty segments, so that two spellings of one path are equal. */
export function normalise(file: string): string {
  const isName = (name: string) => name !== '' && name !== '.'
  return spelling(file).split('/').filter(isName).join('/')
}

/** The folders above a normalised path, outermost first, less the root. */
export function foldersAbove(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index))
}

/** Why a path, going by its text, does not name a file inside the project. */
export function whyUnsafe(file: string): string | undefined {
  const names = spelling(file).split('/')
  if (/^([/\\]|[a-z]:[/\\])/i.test(file)) return 'it is absolute'
  if (names.includes('..')) return 'it has a .. segment'
  if (normalise(file) === '') return 'it names no file'
  if (['', '.'].includes(names.at(-1) ?? '')) return 'it names a folder'
  if (file.includes('\0') || !file.isWellFormed()) return 'it holds a character that no file name can'
  const isLong = names.some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES)
  return isLong ? `a name in it is longer than ${MAX_NAME_BYTES} bytes` : undefined
}

/** The folder, at any depth, that keeps a plan from writing a normalised path. */
export function protectedFolderOf(path: string): string | undefined {
  return path.split('/').find(isGitFolderName) ?? TOOL_FOLDER.exec(path)?.[1]
}
