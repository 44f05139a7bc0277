import { isCredentialFile } from '../../store/credential-files.ts'
import { isAmong, twinsIn } from '../../store/credential-twins.ts'
import type { FileStat } from '../../store/disk.ts'
import { bestEffort } from '../../store/disk-files.ts'
import { captureFile, type FileChange, type FileState, keepInVault, newFileMode } from '../../store/file-state.ts'
import { LeftSecrets } from '../../store/left-secrets.ts'
import { type Hash, Link, sha256 } from '../../store/link.ts'
import type { Project } from '../../store/project.ts'
import type { Transaction } from '../../store/transaction.ts'
import { type Entry, putFiles, WITHHELD } from '../../store/tree.ts'
import { foldersAbove, normalise } from '../../verify/change/paths.ts'
import type { ChangePlan } from '../../verify/change/plan.ts'
import { type ChangeRequest, encodeChangeRequest } from '../../verify/change/request.ts'
import type { Target } from './change-targets.ts'

export interface ChangeEvidence {
  request: Link
  input: Link
  after: Link
  files: FileChange[]
  /** By the name that the plan gave. Unlike the run, it has those of credential files too. */
  newHashes: [file: string, hash: Hash | null][]
}

interface Version {
  bytes: Buffer | undefined
  hash: Hash | null
}

/** Stores both versions of each file. Of a credential file, only the vault gets anything but its name. */
export async function storeChange(
  project: Project,
  transaction: Transaction,
  plan: ChangePlan,
  targets: Target[],
): Promise<ChangeEvidence> {
  const isTwin = credentialTwins(project)
  const left = new LeftSecrets(project)
  const withheld = new Set<Target>()
  const newHashes: ChangeEvidence['newHashes'] = []
  const files: FileChange[] = []
  const oldEntries: [string, Entry][] = []
  const newEntries: [string, Entry][] = []
  for (const target of targets) {
    const { file, path } = target
    const { before: old, after: bytes } = target.versions()
    const hash = bytes && sha256(bytes)
    const isSecret = holdsSecret(project, left, target, [old, bytes && { bytes, hash }])
    if (isSecret || isTwin(path)) withheld.add(target)
    newHashes.push([file, hash])
    const keep = (content: Buffer): FileState => ({
      content: withheld.has(target) ? keepInVault(transaction, content) : transaction.put(content),
      mode: old?.mode ?? newFileMode(),
    })
    const before = old && (old.bytes ? keep(old.bytes) : await captureFile(project, transaction, path))
    const after = bytes && keep(bytes)
    if (before && old) oldEntries.push([path, entryOf(before, old.sizeBytes)])
    if (after && bytes) newEntries.push([path, entryOf(after, bytes.length)])
    files.push({ path, before, after })
    if (transaction.needsDrain) await transaction.drain()
  }

  const secretIds = new Set(Array.from(withheld, ({ operation }) => operation.id))
  const request: ChangeRequest = {
    plan: {
      schemaVersion: 1,
      operations: plan.operations.map((operation) => {
        const { id, kind } = operation
        return secretIds.has(id) && kind !== 'generate' ? { id, kind, withheld: true } : operation
      }),
    },
    targets: targets.map((target) => {
      const { operation, file, path, edit } = target
      const isDerived = operation.kind === 'generate' || operation.kind === 'apply-fix'
      return { operation: operation.id, file, path, ...(isDerived && !withheld.has(target) && { edit }) }
    }),
  }
  const [input, after] = [putFiles(transaction, oldEntries).link, putFiles(transaction, newEntries).link]
  // In frames of its own, so that it can be read, and survive, without the files.
  transaction.endFrame()
  const { link } = await transaction.putChunks(() => encodeChangeRequest(request))
  return { request: link, input, after, files, newHashes }
}

/** One version can give away the other, so both are withheld if either is a secret. So are bytes that were purged. */
function holdsSecret(
  { store }: Project,
  left: LeftSecrets,
  { file, path }: Target,
  versions: (Version | null)[],
): boolean {
  return versions.some(
    (version) =>
      [path, normalise(file)].some((name) => isCredentialFile(name, version?.bytes)) ||
      (version && left.isIn(path, version.bytes)) ||
      (version?.hash && store.objects.isPurged(version.hash)),
  )
}

/** Tells whether a file also goes by a credential file's name, through a link of either kind beside or above it. */
function credentialTwins(project: Project): (path: string) => boolean {
  const { disk } = project.store.host
  const known = new Map<string, FileStat[]>()
  const twinsOf = (folder: string) => {
    const twins = known.get(folder) ?? twinsIn(project, folder)
    known.set(folder, twins)
    return twins
  }
  return (path) => {
    const stat = bestEffort(() => disk.lstat(disk.realPath(`${project.root}/${path}`)))
    const folders = ['', ...foldersAbove(path).map((folder) => `${folder}/`)]
    return stat !== undefined && folders.some((folder) => isAmong(twinsOf(folder), stat))
  }
}

function entryOf({ content, mode }: FileState, sizeBytes: number): Entry {
  return content instanceof Link ? { kind: mode & 0o100 ? 'executable' : 'file', sizeBytes, link: content } : WITHHELD
}
