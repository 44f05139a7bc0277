import { isCredentialFile } from '../../store/credential-files.ts'
import { isFile } from '../../store/disk.ts'
import { readChunks, readFile, unless } from '../../store/disk-files.ts'
import { isInState } from '../../store/file-state.ts'
import { LeftSecrets } from '../../store/left-secrets.ts'
import { Link } from '../../store/link.ts'
import { hashChunks, type ObjectReader } from '../../store/objects.ts'
import { LARGE_OBJECT_BYTES } from '../../store/pack.ts'
import type { Project } from '../../store/project.ts'
import type { Masker } from '../masker.ts'
import { type Baseline, stateBefore } from './baseline.ts'
import { statIn } from './seen-files.ts'

/** Project files that are no credential files, and hold a secret all the same. */
export class SecretFiles {
  readonly left: LeftSecrets

  constructor(
    readonly project: Project,
    readonly objects: ObjectReader,
    public masker: Masker,
  ) {
    this.left = new LeftSecrets(project)
  }

  /** Whether a file's bytes hold a secret and are not yet in the store. Later freezes then mask it too. */
  isLeaking(baseline: Baseline, path: string): boolean {
    const stat = statIn(this.project, path)
    if (!stat || !isFile(stat)) return false
    const before = stateBefore(baseline, path)
    const stored = before?.content instanceof Link ? before.content : undefined
    const isLeaking = () => {
      if (stored && isInState(this.project, path, { content: stored, mode: stat.mode })) return false
      if (!this.holdsSecret(path)) return false
      if (isCredentialFile(path, stat.size <= LARGE_OBJECT_BYTES ? this.#bytes(path) : undefined)) return false
      const old = stored && this.objects.read(stored)
      const gained = Array.from(this.chunks(path), (chunk) => this.masker.secretsIn(Buffer.from(chunk)))
      this.left.note(
        path,
        gained.flat().filter((secret) => !old?.includes(secret)),
      )
      return true
    }
    return unless(['EACCES', 'ENOENT'], isLeaking) ?? false
  }

  holdsSecret(path: string): boolean {
    return hashChunks(this.chunks(path)).link.hash !== hashChunks(this.masked(path)).link.hash
  }

  masked(path: string): Iterable<Buffer> {
    return this.masker.chunks(this.left.has(path) ? [this.left.mask(path, this.#bytes(path))] : this.chunks(path))
  }

  chunks(path: string): Iterable<Buffer> {
    return readChunks(this.project.store.host.disk, `${this.project.root}/${path}`)
  }

  #bytes(path: string): Buffer {
    return readFile(this.project.store.host.disk, `${this.project.root}/${path}`)
  }
}
