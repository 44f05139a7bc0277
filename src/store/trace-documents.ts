import * as v from 'valibot'
import { parseJson } from '../parse.ts'
import type { Link } from './link.ts'
import type { Run } from './manifest.ts'
import type { ObjectReader } from './objects.ts'
import { findEntry } from './tree.ts'

/** In the output of each run in which an agent judged. */
export const JUDGEMENTS_FILE = 'judgements.json'

// Only the fields that say where criteria are written. The judge owns the rest of both formats.
const VerdictSchema = v.object({
  criteria: v.optional(v.array(v.object({ source: v.nullish(v.object({ file: v.string() })) })), []),
})
const JudgementsSchema = v.object({ documents: v.array(v.string()) })

/** The requirement files whose criteria a run traced, and those of which it holds an agent's judgements. */
export function documentsOf(objects: ObjectReader, run: Run): { traced: string[]; judged: string[] } {
  if (run.kind !== 'trace' || run.status !== 'completed') return { traced: [], judged: [] }
  const read = <S extends v.GenericSchema>(schema: S, link: Link | null | undefined, name: string) =>
    link && !objects.isPurged(link.hash) ? parseJson(schema, objects.read(link), name) : undefined
  const criteria = read(VerdictSchema, run.verdict, 'verdict.json')?.criteria ?? []
  const judgements = read(JudgementsSchema, findEntry(objects, run.output, JUDGEMENTS_FILE)?.link, JUDGEMENTS_FILE)
  return {
    traced: [...new Set(criteria.flatMap(({ source }) => source?.file ?? []))],
    judged: judgements?.documents ?? [],
  }
}
