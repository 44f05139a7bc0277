import { push } from '../../maps.ts'
import { declaredOutputs } from '../declared-outputs.ts'
import { isSymlink } from '../disk.ts'
import { freezeProject } from '../freeze.ts'
import type { Hash } from '../link.ts'
import { ObjectReader } from '../objects.ts'
import type { Project } from '../project.ts'
import { storedRef } from '../ref-names.ts'
import { Scratch } from '../scratch.ts'
import { putFiles } from '../tree.ts'
import { hashFile } from './loose-files.ts'
import { readable } from './places.ts'

export interface ProjectCopies {
  /** The project-relative paths that hold each content. */
  paths: Map<Hash, string[]>
  /** The trees that the project would give now, and the targets of its links. */
  objects: ObjectReader
}

/**
 * Hashes what a snapshot would hold, the published reports, and the project files that `runPaths` (such as
 * `input/notes.md`) came from, which may be ignored. It writes nothing.
 */
export async function findProjectCopies(project: Project, runPaths: string[]): Promise<ProjectCopies> {
  const { disk } = project.store.host
  const scratch = new Scratch(new ObjectReader(() => []))
  putFiles(scratch, [])
  const hashes = new Map<string, Hash | undefined>()
  const outputs = readable(() => declaredOutputs(project))
  // A store may be opened from a folder that has nothing to do with it.
  if (outputs && project.store.state.refs.get(storedRef(project.scopes, 'latest'))) {
    await freezeProject(project, scratch, {
      distrustCache: true,
      onFile(path, { link }, stat) {
        hashes.set(path, link?.hash)
        // Put as a node, because a scratch keeps nothing else.
        if (isSymlink(stat)) scratch.put(disk.readLink(`${project.root}/${path}`), 'node')
      },
    })
  }
  for (const path of [...(outputs ?? []), ...runPaths.map((each) => each.replace(/^(input|after)\//, ''))]) {
    if (!hashes.get(path)) hashes.set(path, hashFile(disk, `${project.root}/${path}`))
  }
  const paths = new Map<Hash, string[]>()
  for (const [path, hash] of hashes) if (hash) push(paths, hash, path)
  return { paths, objects: scratch.objects }
}
