// What a run says of itself where no judge has anything to say.
import * as v from 'valibot'
import { parseJson } from '../parse.ts'
import type { Run } from '../store/manifest.ts'
import type { ObjectReader } from '../store/objects.ts'

export function readSnapshotMessage(objects: ObjectReader, { request }: Run): string {
  return parseJson(v.object({ message: v.string() }), objects.read(request), 'request.json').message
}

/** Why a run ended before it was judged. Empty if that was not recorded. */
export function readUnjudgedReason(objects: ObjectReader, { verdict }: Run): string {
  return verdict ? parseJson(v.object({ reason: v.string() }), objects.read(verdict), 'verdict.json').reason : ''
}
