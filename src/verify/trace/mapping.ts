import * as v from 'valibot'
import { PRIORITIES } from '../criteria/model.ts'
import { COVERAGES, SET_APART } from './vocabulary.ts'

const Text = v.pipe(v.string(), v.trim(), v.nonEmpty('It must not be blank'))
const word = <const T extends readonly string[]>(words: T) =>
  v.pipe(
    v.string(),
    v.transform((text) => text.trim().toUpperCase().replace(/[ _]/g, '-')),
    v.picklist(words),
  )

export const CitationSchema = v.object({
  /** Relative to the project root. */
  file: Text,
  title: Text,
  line: v.nullish(v.pipe(v.number(), v.integer(), v.minValue(1))),
  level: v.nullish(v.string()),
})
export type Citation = v.InferOutput<typeof CitationSchema>

const MappingEntrySchema = v.object({
  id: Text,
  coverage: word([...COVERAGES, ...SET_APART]),
  rationale: v.nullish(v.string()),
  /** Why it is verified otherwise or retired. */
  reason: v.nullish(v.string()),
  tests: v.nullish(v.array(CitationSchema), []),
  /** It can only raise a priority that was assumed. */
  priority: v.nullish(word(PRIORITIES)),
  /** The criterion as it read when it was judged. An agent that proposes criteria states them here. */
  text: v.nullish(Text),
  /** In a mapping file that serves several scopes: where the criterion is written. */
  document: v.nullish(Text),
  story: v.nullish(Text),
  /** False in a draft, where the entry counts for nothing. */
  confirmed: v.optional(v.boolean(), true),
})
export type MappingEntry = v.InferOutput<typeof MappingEntrySchema>

/** What an agent answers with, and what a person commits as a mapping file. */
export const MappingSchema = v.object({ schemaVersion: v.literal(1), criteria: v.array(MappingEntrySchema) })
export type Mapping = v.InferOutput<typeof MappingSchema>
