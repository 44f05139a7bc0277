import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import type { Run } from '../../store/manifest.ts'
import type { ObjectReader } from '../../store/objects.ts'
import { OPERATIONS, PHASES, SCOPES } from './request.ts'

/** From best to worst. */
export const VALIDATION_STATUSES = ['PASS', 'WARN', 'FAIL'] as const
export type ValidationStatus = (typeof VALIDATION_STATUSES)[number]

const IssueSchema = v.object({
  code: v.string(),
  /** A whole sentence, which begins with `file:line` where there is one. */
  message: v.string(),
})
export type Issue = v.InferOutput<typeof IssueSchema>

const VerificationSchema = v.object({
  command: v.string(),
  timeoutMs: v.number(),
  /** Null after a timeout or a signal. */
  exitCode: v.nullable(v.number()),
  error: v.nullable(v.string()),
  runner: v.nullable(v.string()),
  verdict: v.picklist(['pass', 'fail', 'empty', 'skipped-only', 'unknown']),
  passedTests: v.number(),
  failedTests: v.number(),
  skippedTests: v.number(),
  /** Tests that were cancelled. */
  errors: v.number(),
  summaryComplete: v.boolean(),
  /** Paths in the run, such as `attempt-1/verification-1.stdout.txt`. */
  stdout: v.string(),
  stderr: v.string(),
})
export type Verification = v.InferOutput<typeof VerificationSchema>

/** `verdict.json` of a set-up that was judged. Paths are project-relative. */
export const SetupVerdictSchema = v.object({
  /** True exactly when there is no issue. */
  completed: v.boolean(),
  scope: v.picklist(SCOPES),
  operation: v.picklist(OPERATIONS),
  resumed: v.boolean(),
  journal: v.string(),
  /** The journal's `run_id`. */
  setupId: v.nullable(v.string()),
  /** The journal, and each file that it refers to and that exists. */
  artifacts: v.array(v.string()),
  issues: v.array(IssueSchema),
  /** The frozen commands as they were rerun. */
  verification: v.array(VerificationSchema),
  /** The steps that were shown to run the tests in CI. */
  pipeline: v.nullable(
    v.object({
      path: v.string(),
      platform: v.string(),
      proofs: v.array(
        v.object({
          command: v.string(),
          job: v.string(),
          file: v.string(),
          line: v.number(),
          note: v.nullable(v.string()),
        }),
      ),
    }),
  ),
  /** The worst status of a Validate's reports. Null for other operations, and if no report was accepted. */
  validation: v.nullable(
    v.object({
      status: v.picklist(VALIDATION_STATUSES),
      reports: v.array(
        v.object({ phase: v.picklist(PHASES), path: v.string(), status: v.picklist(VALIDATION_STATUSES) }),
      ),
    }),
  ),
  /** What rests on the agent's word alone, because it cannot be checked. */
  claims: v.array(v.object({ subject: v.string(), text: v.string() })),
  /** What the agent changed, apart from its own records. */
  changes: v.array(v.object({ path: v.string(), change: v.picklist(['added', 'modified', 'removed']) })),
})
export type SetupVerdict = v.InferOutput<typeof SetupVerdictSchema>

/** Undefined for a run that ended before it could be judged, whose verdict is `{code, reason}`. */
export function readSetupVerdict(objects: ObjectReader, run: Run): SetupVerdict | undefined {
  if (run.rules === null || run.verdict === null) return undefined
  return parseJson(SetupVerdictSchema, objects.read(run.verdict), 'verdict.json')
}
