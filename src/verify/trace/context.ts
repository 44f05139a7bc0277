import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import type { Hash } from '../../store/link.ts'
import { HashSchema } from '../../store/node.ts'
import { readTreeFile } from '../../store/tree.ts'
import type { Evidence } from '../judge.ts'
import { RootSchema } from './root.ts'

export const FACTS_FILE = 'facts.json'

/** What the judge needs to know of the world, beyond the frozen tree. */
const TraceFactsSchema = v.object({
  /** Whether the frozen files differed from the revision, so that a live record of that revision is not about them. */
  isDirty: v.boolean(),
  /** The ids of the criteria that were sent to the agent. */
  asked: v.array(v.string()),
  /** Each criterion whose judgement is taken from an earlier run. */
  carried: v.array(v.object({ id: v.string(), run: HashSchema })),
  /** Whether this run keeps those judgements itself, from copies in its context, and links none of their runs. */
  adoptsCarried: v.boolean(),
  /** The earlier run whose proposed criteria are traced again. */
  proposedBy: v.nullable(HashSchema),
  /** Test results, oldest first: those of a `tea run`, or of a JUnit file, which are then in the context at `parsed`. */
  results: v.array(
    v.union([
      v.object({ run: HashSchema, isRerun: v.optional(v.literal(true)) }),
      v.object({ file: v.string(), parsed: v.string() }),
    ]),
  ),
  /** Null if no agent ran. */
  agent: v.nullable(
    v.object({
      projectRoot: RootSchema,
      /** How the path of the last attempt's matrix ends. */
      matrixPath: v.string(),
      /** What was found wrong once it had ended, such as a test that it edited. */
      faults: v.array(v.object({ code: v.string(), message: v.string() })),
    }),
  ),
})
export type TraceFacts = v.InferOutput<typeof TraceFactsSchema>

export function adoptedPath(run: Hash): string {
  return `judgements/${run}.json`
}

export function readFacts({ objects, context }: Pick<Evidence, 'objects' | 'context'>): TraceFacts {
  return parseJson(TraceFactsSchema, readTreeFile(objects, context, FACTS_FILE) ?? new Uint8Array(), FACTS_FILE)
}
