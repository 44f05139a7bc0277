import { openMemo } from '../../run/memo.ts'
import { readFileIfPresent } from '../../store/disk-files.ts'
import { freezeProject } from '../../store/freeze.ts'
import { type Hash, Link } from '../../store/link.ts'
import { ObjectReader } from '../../store/objects.ts'
import type { Project } from '../../store/project.ts'
import { Scratch } from '../../store/scratch.ts'
import { isFileEntry } from '../../store/tree.ts'
import { discoverRequirements } from '../../verify/criteria/discover.ts'
import { isIn, matchPart } from '../../verify/criteria/select.ts'
import { linkTests } from '../../verify/links/link-tests.ts'
import { type Inventory, takeInventory } from '../../verify/tests/inventory.ts'
import type { Test } from '../../verify/tests/model.ts'
import { judgementKey } from '../../verify/trace/judgements.ts'
import type { TraceRequest } from '../../verify/trace/request.ts'
import { reportFolder } from '../../verify/trace/vocabulary.ts'
import { documentsIn, testDesignsIn } from './ignored-documents.ts'

/** The project as it is now, read without writing anything. */
export interface Present {
  objects: ObjectReader
  tree: Link
  /** What was read even if it is ignored. */
  declared: string[]
  /** Scopes with the same folders share the work. */
  linksFor(request: TraceRequest): Promise<Links>
}

export interface Links {
  inventory: Inventory
  /** The labelled tests of every criterion of the project, by `judgementKey`. */
  tests: Map<string, Test[]>
  /** The documents that a trace with no target would read, for one story or epic or for all. */
  documentsOf(targetId: string | null): string[]
}

export async function readPresent(project: Project, requests: TraceRequest[]): Promise<Present> {
  const { store } = project
  const all = (field: 'declared' | 'ignoredFolders') => [...new Set(requests.flatMap((request) => request[field]))]
  const scratch = new Scratch(store.objects)
  const files = new Map<Hash, { path: string; sizeBytes: number }>()
  const declared = [
    ...all('declared'),
    ...documentsIn(project, all('ignoredFolders')),
    ...[...new Set(requests.map(({ artifactRoot }) => artifactRoot))].flatMap((root) => testDesignsIn(project, root)),
  ]
  const { tree } = await freezeProject(project, scratch, {
    declared,
    onFile: (path, entry) => isFileEntry(entry) && files.set(entry.link.hash, { path, sizeBytes: entry.sizeBytes }),
  })
  // A scratch keeps no content, so files are read where they lie.
  const copies = (hash: Hash) => {
    const file = files.get(hash)
    const sizeBytes = file?.sizeBytes ?? scratch.objects.sizeOf(hash)
    const onDisk = () => file && readFileIfPresent(store.host.disk, `${project.root}/${file.path}`)
    return sizeBytes === undefined
      ? []
      : [{ sizeBytes, chunks: () => [onDisk() ?? scratch.objects.read(new Link('raw', hash))] }]
  }
  const frozen = { objects: new ObjectReader(() => [{ copies }]), input: tree, memo: openMemo(store, 'trace').memo }

  const link = async ({ testDirs, artifactRoot }: TraceRequest): Promise<Links> => {
    const { documents, criteria, unreadable } = await discoverRequirements(frozen, {
      exclude: [reportFolder(artifactRoot)],
    })
    const inventory = await takeInventory({ ...frozen, testDirs })
    const { byCriterion } = linkTests({ inventory, documents, criteria, suggests: false })
    return {
      inventory,
      tests: new Map(
        criteria.map((each) => [judgementKey(each), byCriterion.get(each)?.links.map(({ test }) => test) ?? []]),
      ),
      documentsOf(targetId) {
        const part = targetId === null ? undefined : matchPart(documents, targetId)
        return [...criteria.filter((each) => !part || isIn(each, part)), ...unreadable].map(({ path }) => path)
      },
    }
  }
  const linked = new Map<string, ReturnType<typeof link>>()
  return {
    objects: scratch.objects,
    tree,
    declared,
    linksFor(request) {
      const key = JSON.stringify([request.testDirs, request.artifactRoot])
      const links = linked.get(key) ?? link(request)
      linked.set(key, links)
      return links
    },
  }
}
