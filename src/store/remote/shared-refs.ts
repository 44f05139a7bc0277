import * as v from 'valibot'
import type { Hash } from '../link.ts'
import { runLink } from '../manifest.ts'
import { HashSchema } from '../node.ts'
import { putNode } from '../objects.ts'
import { shownRef, storedRef } from '../ref-names.ts'
import type { State } from '../state.ts'
import type { Transaction } from '../transaction.ts'
import { KEYS } from './records.ts'
import type { RemoteMap } from './remote-map.ts'
import type { Session } from './session.ts'

/** Each of these names a run. A revocation names the run that it revokes. */
const SHARED = ['tags/', 'published/', 'revoked/']

const Side = v.nullable(HashSchema)
/** What both sides held when they last agreed, or when this side last took note of the other. */
const BaseSchema = v.strictObject({ local: Side, remote: Side })

export interface SharedRef {
  name: string
  local: Hash | null
  remote: Hash | null
  /** `ahead`: only this side has moved it since the last exchange. `behind`: only the remote has. */
  standing: 'same' | 'ahead' | 'behind' | 'conflict'
  /** Whether the base already says this. */
  isNoted: boolean
}

/** Compares tags, publications and revocations three ways. For a push, only those that have moved here are looked up. */
export async function compareRefs(
  session: Session,
  state: State,
  catalogue: RemoteMap,
  which: 'moved' | 'all',
): Promise<SharedRef[]> {
  const { scopes } = session.project
  const locals = new Map<string, Hash>()
  for (const prefix of SHARED) {
    for (const [stored, { hash }] of state.refs.entries(storedRef(scopes, prefix))) {
      const name = shownRef(stored)
      locals.set(name, prefix === 'revoked/' ? name.slice(prefix.length) : hash)
    }
  }
  const bases = new Map<string, v.InferOutput<typeof BaseSchema>>()
  for (const prefix of SHARED) {
    const basePrefix = baseRef(session, prefix)
    for (const [stored, link] of state.refs.entries(basePrefix))
      bases.set(prefix + stored.slice(basePrefix.length), state.objects.readNode(BaseSchema, link))
  }
  const remotes = which === 'all' ? await catalogue.last(Side, KEYS.ref) : []
  const names = new Set([...locals.keys(), ...bases.keys(), ...remotes.map(([name]) => name)])

  const refs: SharedRef[] = []
  for (const name of [...names].filter((each) => SHARED.some((prefix) => each.startsWith(prefix))).sort()) {
    const base = bases.get(name) ?? { local: null, remote: null }
    const local = locals.get(name) ?? null
    const hasMoved = local !== base.local
    if (which === 'moved' && !hasMoved) continue
    const remote = (await catalogue.get(Side, KEYS.ref + name)) ?? null
    const standing = local === remote ? 'same' : !hasMoved ? 'behind' : remote === base.remote ? 'ahead' : 'conflict'
    refs.push({ name, local, remote, standing, isNoted: !hasMoved && remote === base.remote })
  }
  return refs
}

export function noteBase(
  session: Session,
  transaction: Transaction,
  state: State,
  { name, local, remote }: Pick<SharedRef, 'name' | 'local' | 'remote'>,
): void {
  state.refs.set(baseRef(session, name), putNode(transaction, { local, remote }))
}

/** Takes note of what a pull found, and returns the refs that moved here. */
export function followRefs(session: Session, transaction: Transaction, state: State, refs: SharedRef[]): SharedRef[] {
  return refs.filter((ref) => {
    if (ref.isNoted) return false
    if (ref.standing === 'same') noteBase(session, transaction, state, ref)
    return ref.standing === 'behind' && follow(session, transaction, state, ref)
  })
}

export function isPublication(name: string): boolean {
  return name.startsWith('published/')
}

/**
 * Follows the remote's tag if its run is here, and its revocation in any case, since other runs may carry the revoked
 * judgements. A publication is never followed: it would write files. Returns whether a ref moved.
 */
function follow(session: Session, transaction: Transaction, state: State, ref: SharedRef): boolean {
  const { name, remote } = ref
  const stored = storedRef(session.project.scopes, name)
  if (!isPublication(name)) {
    if (remote === null) state.refs.delete(stored)
    else if (name.startsWith('revoked/')) state.refs.set(stored, putNode(transaction, { type: 'revocation' }))
    else if (state.summaryOf(remote)) state.refs.set(stored, runLink(remote))
    else return false
  }
  noteBase(session, transaction, state, { name, local: isPublication(name) ? ref.local : remote, remote })
  return !isPublication(name)
}

/** A base belongs to whoever owns its ref: a worktree for a publication, and otherwise the store. */
function baseRef({ project, id }: Session, name: string): string {
  return storedRef(project.scopes, `${isPublication(name) ? 'synced' : 'remotes'}/${id}/${name}`)
}
