import * as v from 'valibot'
import { JournalSchema } from './journal.ts'

export const FACTS_FILE = 'facts.json'
export const RERUN_FILE = 'rerun.json'
/** The folder of the context that holds each validation report, at its path in the project. */
export const REPORTS_FOLDER = 'reports'

/** The folder of the context that holds the project as the first run of a resumed set-up found it, if that is known. */
export const BEGAN_FOLDER = 'began'

const DigestSchema = v.object({
  /** Of the bytes alone, so it is the same in any checkout. */
  content: v.string(),
  /** With the mode in front of the bytes, as an external skill may compute it. */
  withMode: v.array(v.string()),
})
export type Digest = v.InferOutput<typeof DigestSchema>

/** `context/facts.json`: what was seen of the project once the agent had ended. Paths are project-relative. */
export const SetupFactsSchema = v.object({
  journal: v.nullable(JournalSchema),
  /** The `run_id` that the journal had before the command. */
  previousId: v.nullable(v.string()),
  /** The journal as each attempt that resumed it found it. */
  resumed: v.array(JournalSchema),
  /** The journal when it was first seen to hold test commands, in this run or an earlier one of this set-up. */
  frozen: v.nullable(JournalSchema),
  /** Whether an earlier run of this set-up first saw the contract in a finished journal. */
  wasContractLate: v.optional(v.boolean(), false),
  /** Each path that the journal names and that exists, with whether it was written since the command began. */
  present: v.array(v.object({ path: v.string(), isNew: v.boolean() })),
  /** The inputs when the set-up began, where that is known, and now. */
  inputs: v.array(v.object({ path: v.string(), before: v.nullable(DigestSchema), after: v.nullable(DigestSchema) })),
  /** Credential files whose bytes changed, which no tree can show. */
  changedCredentials: v.array(v.string()),
  /** Changes that earlier runs of this set-up had no right to make, and that still stand. */
  inherited: v.array(v.string()),
  isSavedRequestIntact: v.boolean(),
  isHistoryIntact: v.boolean(),
})
export type SetupFacts = v.InferOutput<typeof SetupFactsSchema>

/** `context/rerun.json`. The output of command K is `verification-K.stdout.txt` and `.stderr.txt` of the last attempt. */
export const RerunSchema = v.object({
  commands: v.array(v.object({ command: v.string(), exitCode: v.nullable(v.number()), error: v.nullable(v.string()) })),
  services: v.array(v.object({ command: v.string(), error: v.nullable(v.string()) })),
  isSandboxed: v.boolean(),
  /** Whether the commands left the pipeline as it was frozen, and so as it was checked. */
  isPipelineIntact: v.boolean(),
  /** The frozen files that the commands changed or removed. */
  altered: v.optional(v.array(v.string()), []),
})
export type Rerun = v.InferOutput<typeof RerunSchema>
