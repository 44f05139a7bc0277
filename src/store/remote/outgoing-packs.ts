import { type Hash, type Link, sha256 } from '../link.ts'
import { type Compression, PackWriter } from '../pack-writer.ts'
import type { BulkReader } from './remote-pack.ts'
import type { Session } from './session.ts'

/** Whoever wants one object of a pack downloads its whole index. */
const MAX_OBJECTS = 4096
/** So that the packs of the newest runs hold little of a long history. */
const MAX_GROUPS = 100
/** A frame is the least that can be downloaded, so those of small objects are kept small. */
const COMPRESSION: Compression = { quality: 1, frameBytes: 1 << 20, enoughBytes: 128 << 10 }
const OWN_FRAME_BYTES = 32 << 10

export interface OutgoingPack {
  name: string
  path: string
  links: Link[]
}

/** Sees each object's bytes on their way into a pack. */
type Watch = (hash: Hash, chunks: Iterable<Buffer>) => Iterable<Buffer>

/** Writes the objects of these groups into new packs, in the order of the groups. */
export async function writePacks(
  session: Session,
  from: BulkReader,
  groups: Link[][],
  watch?: Watch,
): Promise<OutgoingPack[]> {
  const packs: OutgoingPack[] = []
  for (let firstGroup = 0; firstGroup < groups.length; firstGroup += MAX_GROUPS) {
    const links = groups.slice(firstGroup, firstGroup + MAX_GROUPS).flat()
    for (let first = 0; first < links.length; first += MAX_OBJECTS)
      packs.push(await writePack(session, from, links.slice(first, first + MAX_OBJECTS), watch))
  }
  return packs
}

/**
 * No object shares a frame and also runs on into the next, so a reader can tell from the index which bytes it needs.
 * Nodes come last, next to the index, since they are read first. The name follows from the content, so a push that is
 * tried again replaces what it left.
 */
export async function writePack(
  session: Session,
  from: BulkReader,
  links: Link[],
  watch: Watch = (_, chunks) => chunks,
): Promise<OutgoingPack> {
  const writer = new PackWriter(session.project.store.host, session.transferFolder(), COMPRESSION)
  const written: Hash[] = []
  const add = async ({ hash }: Link, chunks: Iterable<Buffer>) => {
    const isLarge = (from.sizeOf(hash) ?? 0) >= OWN_FRAME_BYTES
    if (isLarge) writer.endFrame()
    await writer.addChunks(watch(hash, chunks), () => hash)
    if (isLarge) writer.endFrame()
    written.push(hash)
  }
  try {
    for (const codec of ['raw', 'node']) {
      const unwritten = links.filter((link) => link.codec === codec && !writer.has(link.hash))
      await from.readMany(unwritten, add)
      writer.endFrame()
    }
    await writer.finish()
  } catch (error) {
    await writer.discard()
    throw error
  }
  return { name: sha256(written.join('')).slice(0, 32), path: `${session.transferFolder()}/${writer.name}`, links }
}
