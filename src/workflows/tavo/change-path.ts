import { dirname } from 'node:path'
import { hasCode } from '../../errors.ts'
import { isFile, isSymlink } from '../../store/disk.ts'
import { unless } from '../../store/disk-files.ts'
import { isWithin } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { assertChangeable, realPathOfNew, relativeInside } from '../../store/project-paths.ts'
import { ancestors } from '../../store/repository.ts'
import { normalise, protectedFolderOf, whyUnsafe } from '../../verify/change/paths.ts'
import { refuse } from '../../verify/change/refusal.ts'

const PROTECTED_FOLDERS = ['.git', 'node_modules', '.tavo/build', '.tavo/generated']

/**
 * Returns a function that resolves the links in a plan's path, and refuses it unless a file can be written there.
 * `isGenerated` is for the route artefacts, which a fix of ours writes where no plan may.
 */
export function targetResolver(project: Project): (file: string, isGenerated?: boolean) => string {
  const { root, repository } = project
  const { disk } = project.store.host
  // Any of these may be a link, so that its files also go by an innocent name.
  const realFolders = [...PROTECTED_FOLDERS.map((name) => `${root}/${name}`), repository?.commonFolder]
    .map((folder) => folder && unless(['ENOENT', 'ENOTDIR', 'ELOOP'], () => disk.realPath(folder)))
    .flatMap((folder) => (folder && relativeInside(root, folder)) || [])

  return (file, isGenerated = false) => {
    const reason = whyUnsafe(file)
    if (reason) unsafe(reason)
    const plain = normalise(file)
    try {
      if (isSymlink(disk.lstat(`${root}/${plain}`))) unsafe('it is a symbolic link')
      const path = relativeInside(root, realPathOfNew(disk, `${root}/${plain}`))
      if (path === undefined) unsafe('a link on the way leads out of the project')
      const folder =
        protectedFolderOf(plain) ?? protectedFolderOf(path) ?? realFolders.find((each) => isWithin(path, each))
      if (folder && !(isGenerated && path === plain)) unsafe(`it is in ${folder}`)
      assertChangeable(project, path)
      assertReplaceable(project, path)
      return path
    } catch (error) {
      if (!hasCode(error, 'PATH_REFUSED', 'DANGLING_LINK', 'ELOOP', 'ENAMETOOLONG')) throw error
      refuse('change-path-refused', (error as Error).message.replaceAll(`${root}/`, ''), ADVICE)
    }
  }
}

function assertReplaceable({ root, store }: Project, path: string): void {
  const { disk } = store.host
  const stat = disk.lstat(`${root}/${path}`)
  if (stat && !isFile(stat)) unsafe('a folder or a special file is there')
  const folder = [...ancestors(dirname(`${root}/${path}`))].find((each) => disk.lstat(each)) ?? root
  // The lease is kept in the root, so that must be writable too.
  const locked = [folder, root].find((each) => !disk.isWritable(each))
  if (locked) unsafe(`the folder ${relativeInside(root, locked) || '.'} is not writable`)
}

const ADVICE = 'Name an ordinary file inside the project, by a relative path.'

function unsafe(reason: string): never {
  refuse('change-path-refused', `The path cannot be written: ${reason}.`, ADVICE)
}
