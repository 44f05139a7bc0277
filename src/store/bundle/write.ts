import { dirname } from 'node:path'
import { indexBy } from '../../maps.ts'
import type { Disk } from '../disk.ts'
import { bestEffort, makeFolders, randomName, STAGED_PREFIX, writeAt } from '../disk-files.ts'
import { type Hash, Link } from '../link.ts'
import { type Run, runLink } from '../manifest.ts'
import { encodeNode } from '../node.ts'
import { countSource, type SourceCount, withUsedRuns } from '../outbound/closure.ts'
import { outgoingNotice, outgoingSignatures } from '../outbound/records.ts'
import { CredentialScan, type ScanOptions } from '../outbound/scan.ts'
import type { Project } from '../project.ts'
import { listTombstones } from '../upkeep/tombstones.ts'
import { encodeHeader, encodeSectionHead } from './car.ts'
import type { BundleContents } from './contents.ts'

export interface Exported {
  runs: Hash[]
  /** Other runs that are inside because a verdict rests on them. */
  usedRuns: Hash[]
  attestations: number
  purged: number
  source: SourceCount
  sizeBytes: number
}

/** Writes the runs, all they rest on and their signatures as one CARv1 file. After a failure there is no new file. */
export async function exportBundle(
  project: Project,
  wanted: Run[],
  path: string,
  options: ScanOptions = {},
): Promise<Exported> {
  const { store } = project
  const { state } = store
  const { objects } = state
  const ids = [...new Set(wanted.map(({ id }) => id))]
  const runs = withUsedRuns(objects, wanted)
  const scan = new CredentialScan(project, options)
  const attestations = runs.flatMap(({ id }) => outgoingSignatures(state, id, scan).map(({ link }) => link))
  const purged = new Set<Hash>()
  const isKept = ({ hash }: Link) => {
    if (objects.isPurged(hash)) purged.add(hash)
    return !purged.has(hash)
  }
  const byHash = indexBy(objects.walk([...ids.map(runLink), ...attestations], isKept), ({ hash }) => [hash])
  const notices = purged.size === 0 ? [] : listTombstones(state).filter(({ object }) => purged.has(object))
  const contents: BundleContents = {
    type: 'bundle',
    version: 1,
    runs: ids.map(runLink),
    attestations,
    purged: notices.map((notice) => outgoingNotice(notice, scan)),
  }
  const encoded = Buffer.from(encodeNode(contents))
  const root = Link.of(encoded, 'node')

  const sizeBytes = await writeWhole(store.host.disk, path, async (write) => {
    const writeBlock = (link: Link, size: number, chunks: Iterable<Buffer>) => {
      write(encodeSectionHead(link, size))
      for (const chunk of scan.watch(link.hash, chunks)) write(chunk)
    }
    write(encodeHeader([...contents.runs, root]))
    writeBlock(root, encoded.length, [encoded])
    await objects.readMany([...byHash.values()].flat(), ({ hash }, chunks) => {
      // The same bytes may be both a file and a node, and then have two addresses.
      for (const [index, link] of byHash.get(hash)?.entries() ?? []) {
        writeBlock(link, objects.sizeOf(hash) ?? 0, index === 0 ? chunks : objects.stream(link))
      }
    })
    scan.assertClean(objects, runs)
  })
  const usedRuns = runs.map(({ id }) => id).filter((id) => !ids.includes(id))
  return {
    runs: ids,
    usedRuns,
    attestations: attestations.length,
    purged: purged.size,
    source: countSource(objects, runs),
    sizeBytes,
  }
}

/** Gathers small writes, and gives the file its name only once it is whole and durable. Returns its size. */
async function writeWhole(
  disk: Disk,
  path: string,
  fill: (write: (bytes: Buffer) => void) => Promise<void>,
): Promise<number> {
  makeFolders(disk, dirname(path))
  const staged = `${dirname(path)}/${STAGED_PREFIX}${randomName()}`
  const file = disk.open(staged, 'create')
  const buffer = Buffer.allocUnsafe(1 << 20)
  let [position, filled] = [0, 0]
  const put = (bytes: Buffer) => {
    writeAt(disk, file, bytes, position)
    position += bytes.length
  }
  const flush = () => {
    put(buffer.subarray(0, filled))
    filled = 0
  }
  try {
    await fill((bytes) => {
      if (filled + bytes.length > buffer.length) flush()
      if (bytes.length > buffer.length) put(bytes)
      else filled += bytes.copy(buffer, filled)
    })
    flush()
    disk.sync(file)
    disk.rename(staged, path)
    disk.syncFolder(dirname(path))
    return position
  } catch (error) {
    bestEffort(() => disk.remove(staged))
    throw error
  } finally {
    disk.close(file)
  }
}
