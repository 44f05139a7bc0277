import { mkdtempSync, realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { type Disk, isFile, isFolder, isSymlink } from '../store/disk.ts'
import { bestEffort, createFile, makeFolders, readChunks, removeAll } from '../store/disk-files.ts'
import { childPath } from '../store/names.ts'
import type { Project } from '../store/project.ts'
import { isGitFolderName, relativeInside } from '../store/project-paths.ts'
import { reclaimEvidenceFolder } from './evidence-folder.ts'
import type { Masker } from './masker.ts'

/** Names that the tool's own records have in an attempt. An agent's file of such a name is kept with a prefix. */
const RESERVED = /^(agent-)*(prompt\.txt|stdout\.txt|stderr\.txt|attempt\.json|request\.json|verification.*)$/i
const INPUTS = '.inputs'

/**
 * Where an agent reads its request and writes its outputs during one attempt. It is not the spool, which a sandbox
 * cannot write to and which holds only masked bytes: it is in the project, or else in the temporary folder.
 */
export class WorkFolder {
  readonly path: string
  readonly #disk: Disk

  constructor(project: Project, evidenceFolder: string | undefined, attempt: number) {
    this.#disk = project.store.host.disk
    if (evidenceFolder !== undefined && relativeInside(project.root, evidenceFolder) !== undefined) {
      reclaimEvidenceFolder(project, evidenceFolder)
      this.path = join(evidenceFolder, `attempt-${attempt}`)
      // An earlier attempt may have left something here for this one to be credited with.
      removeAll(this.#disk, this.path)
      this.#disk.makeFolder(this.path, 0o700)
    } else {
      this.path = realpathSync(mkdtempSync(join(project.env.TMPDIR || tmpdir(), 'tea-attempt-')))
    }
  }

  /** Writes a file for the agent to read, which is not one of its outputs. */
  writeInput(name: string, content: string): string {
    const path = join(this.path, INPUTS, name)
    makeFolders(this.#disk, dirname(path))
    createFile(this.#disk, path, [Buffer.from(content)], { permissions: 0o600 })
    return path
  }

  /** Copies each independent regular file into the spool, masked. Returns what is wrong with anything else. */
  harvest(spool: string, masker: Masker): string[] {
    const disk = this.#disk
    if (!this.#isInPlace()) return ['its output folder was removed or replaced']
    const copy = (folder: string): string[] =>
      disk.list(`${this.path}/${folder}`).flatMap((name) => {
        const path = childPath(folder, name)
        const source = `${this.path}/${path}`
        const stat = disk.lstat(source)
        if (path === INPUTS || isGitFolderName(name)) return []
        if (isFolder(stat)) return bestEffort(() => disk.list(source)) ? copy(path) : [`${path} cannot be read`]
        if (isSymlink(stat)) return [`${path} is a symbolic link`]
        if (!isFile(stat)) return [`${path} is not a regular file`]
        if (stat?.nlink !== 1) return [`${path} is a hard link to another file`]
        const prefix = RESERVED.test(path.split('/')[0] ?? '') ? 'agent-' : ''
        const destination = `${spool}/${prefix}${masker.text(path)}`
        if (disk.lstat(destination)) return [`${path} has the same name as another file`]
        makeFolders(disk, dirname(destination))
        createFile(disk, destination, masker.chunks(readChunks(disk, source)), { permissions: 0o600 })
        return []
      })
    return copy('').map((problem) => masker.text(problem))
  }

  remove(): void {
    const parent = dirname(this.path)
    bestEffort(() => this.#disk.realPath(parent) === parent && removeAll(this.#disk, this.path))
  }

  #isInPlace(): boolean {
    return isFolder(this.#disk.lstat(this.path)) && this.#disk.realPath(this.path) === this.path
  }
}
