import * as v from 'valibot'
import type { Hash } from '../link.ts'
import { HashSchema } from '../node.ts'
import { type ObjectWriter, putNode } from '../objects.ts'
import type { State } from '../state.ts'

export const TombstoneSchema = v.strictObject({
  type: v.literal('tombstone'),
  object: HashSchema,
  who: v.string(),
  time: v.string(),
  reason: v.string(),
  /** Set if it only says why a bundle lacked the bytes. It keeps nothing out, and goes once they are stored. */
  isHearsay: v.optional(v.literal(true)),
})

/** Who destroyed an object's bytes, when and why. */
export type Tombstone = Omit<v.InferOutput<typeof TombstoneSchema>, 'type'>

/** A purge as it is told to other stores. */
export const PurgeNoticeSchema = v.omit(TombstoneSchema, ['type', 'isHearsay'])
export type PurgeNotice = v.InferOutput<typeof PurgeNoticeSchema>

export function readTombstone(state: State, object: Hash): Tombstone | undefined {
  const link = state.tombstones.get(object)
  if (!link) return undefined
  const { who, time, reason, isHearsay } = state.objects.readNode(TombstoneSchema, link)
  return { object, who, time, reason, ...(isHearsay && { isHearsay }) }
}

/** Whether these bytes may never be stored again. A tombstone that cannot be read counts as binding. */
export function isBarred(state: State, object: Hash): boolean {
  const link = state.tombstones.get(object)
  return link !== undefined && !(state.objects.state(link) === 'intact' && readTombstone(state, object)?.isHearsay)
}

/** Newest first. */
export function listTombstones(state: State): Tombstone[] {
  const tombstones = [...state.tombstones.entries()].flatMap(([object]) => readTombstone(state, object) ?? [])
  return tombstones.sort((a, b) => b.time.localeCompare(a.time))
}

/** Only records it. For bytes that the store may hold, use `applyPurge`. */
export function putTombstone(writer: Pick<ObjectWriter, 'put'>, state: State, tombstone: Tombstone): void {
  const { object, who, time, reason, isHearsay } = tombstone
  const node = { type: 'tombstone', object, who, time, reason, ...(isHearsay && { isHearsay }) }
  state.tombstones.set(object, putNode(writer, node))
}
