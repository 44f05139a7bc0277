import { TeaError } from '../errors.ts'
import { type Hash, shortId } from './link.ts'
import { runLink } from './manifest.ts'
import type { Project } from './project.ts'
import { shownRef, storedRef } from './ref-names.ts'
import { transact } from './transaction.ts'
import { recordReversible } from './undo.ts'

export function listTags(project: Project): { name: string; run: Hash }[] {
  const refs = project.store.state.refs.entries(storedRef(project.scopes, 'tags/'))
  return Array.from(refs, ([name, link]) => ({ name: shownRef(name).slice('tags/'.length), run: link.hash }))
}

/** Names a run, or with null removes the name. A tag that names another run moves only with `force`. */
export async function setTag(
  project: Project,
  name: string,
  run: Hash | null,
  options: { force?: boolean } = {},
): Promise<void> {
  if (run) assertTagName(name)
  const ref = storedRef(project.scopes, `tags/${name}`)
  await transact(project.store, (transaction) =>
    transaction.commit('tag', (state, draft) => {
      const current = state.refs.get(ref)?.hash
      if (!run && !current)
        throw new TeaError('UNKNOWN_TAG', `There is no tag ${name}.`, { hint: '`tea tag` lists them.' })
      if (run && current && current !== run && !options.force) {
        throw new TeaError('TAG_EXISTS', `The tag ${name} already names run ${shortId(current)}.`, {
          hint: 'Pass --force to move it, or choose another name.',
        })
      }
      draft.subject = name
      if (current === run) return
      const refs = { [ref]: run === null ? null : runLink(run) }
      recordReversible(project, transaction, state, { verb: 'tag', subject: name, refs })
    }),
  )
}

function assertTagName(name: string): void {
  const isReserved = /^(latest$|(runs|published|tags)\/|[0-9a-f]{12,64}$|bafy[a-z2-7]{55}$)/i.test(name)
  if (!isReserved && !name.includes('..') && /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.+@/-]{0,199}$/u.test(name)) return
  throw new TeaError('INVALID_TAG', `${JSON.stringify(name)} cannot be a tag.`, {
    hint: 'Use letters, digits and . _ - + @ /, and avoid `..`, `latest`, `runs/…`, `published/…` and what looks like a run id.',
  })
}
