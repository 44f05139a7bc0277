import { openMemo } from '../../run/memo.ts'
import { readFileIfPresent } from '../../store/disk-files.ts'
import { freezeProject } from '../../store/freeze.ts'
import { type Hash, Link } from '../../store/link.ts'
import { ObjectReader } from '../../store/objects.ts'
import type { Project } from '../../store/project.ts'
import { Scratch } from '../../store/scratch.ts'
import { isFileEntry } from '../../store/tree.ts'
import type { TraceRequest } from '../../verify/trace/request.ts'
import { documentsIn, testDesignsIn } from './ignored-documents.ts'
import type { Links } from './present-links.ts'

/** The project as it is now, read without writing anything. */
export interface Present {
  objects: ObjectReader
  tree: Link
  /** What was read even if it is ignored. */
  declared: string[]
  /** Scopes with the same folders share the work. */
  linksFor(request: TraceRequest): Promise<Links>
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

  const linked = new Map<string, Promise<Links>>()
  return {
    objects: scratch.objects,
    tree,
    declared,
    linksFor(request) {
      const key = JSON.stringify([request.testDirs, request.artifactRoot])
      const links =
        linked.get(key) ?? import('./present-links.ts').then(({ linkProject }) => linkProject(frozen, request))
      linked.set(key, links)
      return links
    },
  }
}
