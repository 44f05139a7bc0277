import { asClause, TeaError } from '../../errors.ts'
import { assertSoundRun } from '../admit.ts'
import { type Attestation, readAttestation } from '../attestation/stored.ts'
import { type Disk, isFile } from '../disk.ts'
import { unless } from '../disk-files.ts'
import { type Hash, type Link, shortId } from '../link.ts'
import { type Run, readRun } from '../manifest.ts'
import { decodeCanonicalNode } from '../node.ts'
import { hashChunks, ObjectReader } from '../objects.ts'
import { withUsedRuns } from '../outbound/closure.ts'
import { CarReader, invalidBundle, type Section } from './car.ts'
import { type BundleContents, BundleContentsSchema } from './contents.ts'

/** A bundle in which every block has been hashed, and every link followed. */
export interface Bundle {
  objects: ObjectReader
  root: Link
  contents: BundleContents
  /** The exported runs and those they rest on, with a run after those it uses. */
  runs: Run[]
  attestations: Attestation[]
  /** Every block but the list of contents. */
  links: Link[]
}

/** Checks a bundle as a whole, and hands it to `use`. It needs no store. */
export async function withBundle<T>(disk: Disk, path: string, use: (bundle: Bundle) => Promise<T>): Promise<T> {
  const real = unless(['ENOENT', 'ENOTDIR'], () => disk.realPath(path))
  if (real === undefined || !isFile(disk.lstat(real))) {
    throw new TeaError('NO_BUNDLE', `${path} is not a file.`, { hint: 'Name a bundle made by `tea export`.' })
  }
  const file = disk.open(real, 'read')
  try {
    return await use(checked(new CarReader(disk, file)))
  } finally {
    disk.close(file)
  }
}

function checked(car: CarReader): Bundle {
  try {
    return check(car)
  } catch (error) {
    if (!(error instanceof TeaError) || error.code === 'BUNDLE_INVALID') throw error
    throw invalidBundle(asClause(error), error)
  }
}

function check(car: CarReader): Bundle {
  const sections = { raw: new Map<Hash, Section>(), node: new Map<Hash, Section>() }
  for (const section of car.sections()) {
    const { codec, hash } = section.link
    if (hashChunks(car.peekChunks(section)).link.hash !== hash) {
      throw invalidBundle(`the block at byte ${section.position} does not have the hash it claims`)
    }
    if (sections[codec].has(hash)) throw invalidBundle(`it holds block ${shortId(hash)} twice`)
    sections[codec].set(hash, section)
  }
  const copies = (hash: Hash) => {
    const section = sections.raw.get(hash) ?? sections.node.get(hash)
    return section ? [{ sizeBytes: section.sizeBytes, chunks: () => car.chunks(section) }] : []
  }
  const purged = new Set<Hash>()
  const objects = new ObjectReader(
    () => [{ copies }],
    (hash) => purged.has(hash),
  )

  const root = car.roots.at(-1)
  if (root?.codec !== 'node') throw invalidBundle('it has no list of contents')
  const contents = objects.readNode(BundleContentsSchema, root)
  const names = (links: Link[]) => links.map(({ cidHex }) => cidHex).join()
  if (names(car.roots) !== names([...contents.runs, root])) throw invalidBundle('its roots are not the runs it lists')
  for (const { object } of contents.purged) purged.add(object)

  const absent = new Set<Hash>()
  const isInside = ({ codec, hash }: Link) => {
    if (codec === 'raw' && purged.has(hash)) {
      absent.add(hash)
      return false
    }
    if (sections[codec].has(hash)) return true
    throw invalidBundle(`it is incomplete: block ${shortId(hash)} is missing`)
  }
  const links = [...objects.walk([root], isInside)]
  if (links.length !== sections.raw.size + sections.node.size || absent.size !== purged.size) {
    throw invalidBundle('it holds or lists objects that belong to none of its runs')
  }
  for (const link of links) if (link.codec === 'node') decodeCanonicalNode(objects.read(link))

  const runs = withUsedRuns(
    objects,
    contents.runs.map(({ hash }) => readRun(objects, hash)),
  )
  const measured = new Set<Hash>()
  for (const run of runs) assertSoundRun(objects, run, measured)
  const attestations = contents.attestations.map((link) => readAttestation(objects, link))
  const stray = attestations.find(({ run }) => !runs.some(({ id }) => id === run))
  if (stray) throw invalidBundle(`it holds a signature for run ${shortId(stray.run)}, which is not in it`)
  return { objects, root, contents, runs, attestations, links: links.slice(1) }
}
