import type { KeyObject } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { TeaError } from '../errors.ts'
import { parseKey } from '../store/attestation/keys.ts'
import { declaredOutputs, declareOutputs } from '../store/declared-outputs.ts'
import { isFile } from '../store/disk.ts'
import { readAt, withFile } from '../store/disk-files.ts'
import type { Project } from '../store/project.ts'
import { realPathOfNew, relativeInside } from '../store/project-paths.ts'
import { transact } from '../store/transaction.ts'

export const ALLOW_OPTION = {
  allow: { value: 'path', repeats: true, help: 'Let this file or folder leave although it seems to hold a credential' },
} as const

export const TRUST_OPTION = {
  trust: { value: 'key', repeats: true, help: 'Require a signature by the public key in this file' },
} as const

export function readKey(kind: 'private' | 'public', cwd: string, file: string): KeyObject {
  return parseKey(kind, readFileSync(resolve(cwd, file)), file)
}

/** Resolves `-o`. It may replace only an empty file, or one whose beginning shows that the same command wrote it. */
export function outputPath(project: Project, cwd: string, file: string, isOwn: (head: Buffer) => boolean): string {
  const { disk } = project.store.host
  const path = realPathOfNew(disk, resolve(cwd, file))
  const stat = disk.lstat(path)
  const head = () => withFile(disk, path, 'read', (opened) => readAt(disk, opened, Buffer.alloc(256), 0))
  const isInStore = relativeInside(project.store.path, path) !== undefined
  if (!isInStore && (!stat || (isFile(stat) && (stat.size === 0 || isOwn(head()))))) return path
  throw new TeaError(
    'OUTPUT_EXISTS',
    `${file} ${isInStore ? 'lies inside the store' : 'exists, and is not an earlier output of this command'}.`,
    {
      hint: 'Choose another name.',
    },
  )
}

/** Keeps an output that lies in the project out of later snapshots. A store that cannot be written takes none. */
export async function noteOutput(project: Project, path: string): Promise<void> {
  const { store } = project
  const inside = relativeInside(project.root, path)
  if (!inside || declaredOutputs(project).includes(inside) || !store.host.disk.isWritable(store.log.folder)) return
  await transact(store, (transaction) =>
    transaction.commit('output', (state) => declareOutputs(project, transaction, state, [inside])),
  )
}
