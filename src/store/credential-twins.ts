import { isCredentialFile } from './credential-files.ts'
import { type FileStat, isSymlink } from './disk.ts'
import { bestEffort } from './disk-files.ts'
import type { Project } from './project.ts'

/** The files that a credential file in one folder is a link to, of either kind. `folder` is empty or ends in a slash. */
export function twinsIn({ root, store }: Project, folder: string): FileStat[] {
  const { disk } = store.host
  const paths = (bestEffort(() => disk.list(`${root}/${folder}`)) ?? []).map((name) => folder + name)
  return paths
    .filter((path) => isCredentialFile(path))
    .flatMap((path) => {
      const stat = bestEffort(() => disk.lstat(`${root}/${path}`))
      if (isSymlink(stat)) return bestEffort(() => disk.lstat(disk.realPath(`${root}/${path}`))) ?? []
      return stat && stat.nlink > 1 ? stat : []
    })
}

export function isAmong(twins: FileStat[], stat: FileStat): boolean {
  return twins.some(({ dev, ino }) => dev === stat.dev && ino === stat.ino)
}
