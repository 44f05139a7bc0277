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
})

/** Who destroyed an object's bytes, when and why. */
export type Tombstone = Omit<v.InferOutput<typeof TombstoneSchema>, 'type'>

export function readTombstone(state: State, object: Hash): Tombstone | undefined {
  const link = state.tombstones.get(object)
  if (!link) return undefined
  const { who, time, reason } = state.objects.readNode(TombstoneSchema, link)
  return { object, who, time, reason }
}

/** Newest first. */
export function listTombstones(state: State): Tombstone[] {
  const tombstones = [...state.tombstones.entries()].flatMap(([object]) => readTombstone(state, object) ?? [])
  return tombstones.sort((a, b) => b.time.localeCompare(a.time))
}

/** Only records it. For bytes that the store may hold, use `applyPurge`. */
export function putTombstone(writer: Pick<ObjectWriter, 'put'>, state: State, tombstone: Tombstone): void {
  const { object, who, time, reason } = tombstone
  state.tombstones.set(object, putNode(writer, { type: 'tombstone', object, who, time, reason }))
}
