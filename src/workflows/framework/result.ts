import { join } from 'node:path'
import { toTeaError } from '../../errors.ts'
import { type FailureClass, failureClassOf } from '../../run/attempt-record.ts'
import type { Operation, SetupScope } from '../../verify/framework/request.ts'
import type { SetupVerdict } from '../../verify/framework/verdict.ts'
import type { Settings } from './options.ts'

/** `result.json`. Its paths are absolute. */
export interface SetupResult {
  schema_version: '0.1.0'
  completed: boolean
  /** The id of the run in the store. */
  run: string | null
  scope: SetupScope
  /** The original operation, also when it was resumed. */
  operation: Operation
  agent: string
  model: string | null
  runDirectory: string
  journal: string
  artifacts: string[]
  issues: string[]
  verification?: SetupVerdict['verification']
  pipeline?: SetupVerdict['pipeline']
  validation?: SetupVerdict['validation']
  claims?: SetupVerdict['claims']
  changes?: SetupVerdict['changes']
  /** Only after an error, as opposed to a set-up that was checked and found incomplete. */
  failureClass?: FailureClass
}

/** What `--json` holds from the start of a command until it has a result. */
export function pendingResult(reason: string) {
  return { schema_version: '0.1.0', completed: false, run: null, artifacts: [], issues: [reason] }
}

export function describeResult(
  settings: Settings,
  run: string | null,
  runDirectory: string,
  verdict: SetupVerdict,
): SetupResult {
  const inProject = (path: string) => join(settings.place.project.root, path)
  const { completed, pipeline, validation, claims, changes } = verdict
  const verification = verdict.verification.map((each) => ({
    ...each,
    stdout: join(runDirectory, each.stdout),
    stderr: join(runDirectory, each.stderr),
  }))
  return {
    ...heading(settings, run, runDirectory),
    completed,
    artifacts: verdict.artifacts.map(inProject),
    issues: verdict.issues.map(({ message }) => message),
    ...(verdict.artifacts.length > 0 && { verification }),
    pipeline: pipeline && { ...pipeline, path: inProject(pipeline.path) },
    validation: validation && {
      ...validation,
      reports: validation.reports.map((report) => ({ ...report, path: inProject(report.path) })),
    },
    claims,
    changes,
  }
}

export function describeFailure(
  settings: Settings,
  run: string | null,
  runDirectory: string,
  error: unknown,
): SetupResult {
  const issues = [toTeaError(error).message]
  return {
    ...heading(settings, run, runDirectory),
    model: null,
    artifacts: [],
    issues,
    failureClass: failureClassOf(error),
  }
}

function heading({ place, request, agent }: Settings, run: string | null, runDirectory: string) {
  return {
    schema_version: '0.1.0' as const,
    completed: false,
    run,
    scope: request.scope,
    operation: request.operation,
    agent: agent.name,
    model: agent.model,
    runDirectory,
    journal: join(place.project.root, place.journal),
  }
}
