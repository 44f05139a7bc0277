import * as v from 'valibot'
import { parseJson } from '../parse.ts'
import type { Run } from '../store/manifest.ts'
import type { ObjectReader } from '../store/objects.ts'

/** The fields in which two runs' requests differ. None if the runs are of different kinds, or a request was purged. */
export function requestChanges(objects: ObjectReader, before: Run, after: Run) {
  if (before.kind !== after.kind || [before, after].some(({ request }) => objects.isPurged(request.hash))) return []
  const read = (run: Run) => new Map(flatten(parseJson(v.unknown(), objects.read(run.request), 'request.json'), ''))
  const [left, right] = [read(before), read(after)]
  return [...new Set([...left.keys(), ...right.keys()])]
    .map((field) => ({ field, before: left.get(field), after: right.get(field) }))
    .filter((change) => JSON.stringify(change.before) !== JSON.stringify(change.after))
}

function flatten(value: unknown, path: string): [string, unknown][] {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return [[path, value]]
  return Object.entries(value).flatMap(([key, item]) => flatten(item, path ? `${path}.${key}` : key))
}
