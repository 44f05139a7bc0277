import { createReadStream, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { TeaError } from '../../errors.ts'
import { realDisk } from '../../store/disk.ts'
import { readFile } from '../../store/disk-files.ts'
import { realPathOfNew, relativeInside } from '../../store/project-paths.ts'
import { spelling, whyUnsafe } from '../../verify/change/paths.ts'

/** Reads a stream, and stops as soon as it has passed the limit. */
export async function readBounded(chunks: AsyncIterable<Buffer>, limitBytes: number, source: string): Promise<Buffer> {
  const kept: Buffer[] = []
  let sizeBytes = 0
  for await (const chunk of chunks) {
    sizeBytes += chunk.length
    if (sizeBytes > limitBytes) throw tooLarge(source, limitBytes)
    kept.push(chunk)
  }
  return Buffer.concat(kept)
}

/** Reads a file that the user named, which may be a pipe. */
export async function readNamedFile(root: string, file: string, limitBytes: number): Promise<Buffer> {
  const path = resolve(root, file)
  const stat = statSync(path)
  if (stat.size > limitBytes) throw tooLarge(file, limitBytes)
  return stat.isFile()
    ? readFile(realDisk, realDisk.realPath(path))
    : readBounded(createReadStream(path), limitBytes, file)
}

/** Plans and receipts are named by a relative path that stays inside the project. */
export function readProjectInput(root: string, file: string, limitBytes: number, hint: string): Promise<Buffer> {
  const reason =
    whyUnsafe(file) ?? (resolveInside(root, file) === undefined ? 'it leads out of the project' : undefined)
  if (reason) throw new TeaError('PATH_REFUSED', `${file} cannot be read: ${reason}.`, { hint })
  return readNamedFile(root, spelling(file), limitBytes)
}

/** The project-relative path with every link followed, or undefined if it lies outside. It need not exist. */
export function resolveInside(root: string, file: string): string | undefined {
  return relativeInside(root, realPathOfNew(realDisk, resolve(root, spelling(file))))
}

function tooLarge(source: string, limitBytes: number): TeaError {
  return new TeaError('INPUT_TOO_LARGE', `${source} is larger than the limit of ${limitBytes >> 20} MiB.`, {
    hint: 'Check that it is the right input, or split it.',
  })
}
