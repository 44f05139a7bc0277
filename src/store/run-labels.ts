import type { Hash } from './link.ts'
import type { Project } from './project.ts'
import { shownRef, storedRef } from './ref-names.ts'

/** Gives what a run is known as: `published`, and its tags. */
export function labelsOf(project: Project): (id: Hash) => string[] {
  const labels = new Map<Hash, string[]>()
  for (const prefix of ['published/', 'tags/']) {
    for (const [name, { hash }] of project.store.state.refs.entries(storedRef(project.scopes, prefix))) {
      const label = prefix === 'tags/' ? `tag ${shownRef(name).slice(prefix.length)}` : 'published'
      labels.set(hash, [...(labels.get(hash) ?? []), label])
    }
  }
  return (id) => labels.get(id) ?? []
}
