import { isFile } from '../../store/disk.ts'
import { readChunks, readFile } from '../../store/disk-files.ts'
import { isInState, streamContent } from '../../store/file-state.ts'
import { type Intent, IntentSchema } from '../../store/file-swap.ts'
import { sha256 } from '../../store/link.ts'
import { hashChunks } from '../../store/objects.ts'
import type { Project } from '../../store/project.ts'
import { storedRef } from '../../store/ref-names.ts'
import type { OldFile } from '../../verify/change/edit.ts'
import { refuse } from '../../verify/change/refusal.ts'

/** A larger file is hashed as a stream, and can be deleted but not edited. */
const MAX_EDITED_BYTES = 256 << 20

export interface CurrentFile extends OldFile {
  mode: number
  sizeBytes: number
  /** Undefined if it is too large to hold. */
  bytes: Buffer | undefined
}

export function readCurrentFile(project: Project, path: string): CurrentFile | null {
  const { disk } = project.store.host
  const absolute = `${project.root}/${path}`
  const stat = disk.lstat(absolute)
  if (!stat || !isFile(stat)) return null
  if (stat.size <= MAX_EDITED_BYTES) return held(readFile(disk, absolute), stat.mode)
  const { link, sizeBytes } = hashChunks(readChunks(disk, absolute))
  const read = () =>
    refuse(
      'change-file-too-large',
      `The file is larger than ${MAX_EDITED_BYTES >> 20} MiB.`,
      'Use another tool for it.',
    )
  return { hash: link.hash, read, mode: stat.mode, sizeBytes, bytes: undefined }
}

/** The file transaction that has begun and not ended, if there is one. */
export function pendingIntent({ store, scopes }: Project): Intent | undefined {
  const link = store.state.refs.get(storedRef(scopes, 'pending'))
  return link && store.objects.readNode(IntentSchema, link)
}

/** A file as it will be once an interrupted transaction has been reversed, which a dry run must foresee and not do. */
export function readRecoveredFile(project: Project, intent: Intent | undefined, path: string): CurrentFile | null {
  const change = intent?.files.find((each) => each.path === path)
  if (!change || !isInState(project, path, change.after, 'bytes')) return readCurrentFile(project, path)
  if (!change.before) return null
  const chunks = Array.from(streamContent(project, project.store.objects, change.before), (chunk) => Buffer.from(chunk))
  return held(Buffer.concat(chunks), change.before.mode)
}

function held(bytes: Buffer, mode: number): CurrentFile {
  return { hash: sha256(bytes), read: () => bytes, mode, sizeBytes: bytes.length, bytes }
}
