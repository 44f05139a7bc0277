import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { formatJson } from '../../parse.ts'
import type { Task } from '../../run/attempts.ts'
import type { Journal } from '../../verify/framework/journal.ts'
import { phasesOf } from '../../verify/framework/request.ts'
import type { Settings } from './options.ts'

const PROBE_MS = 3000

const DUTIES = {
  create: `Before you install, write or run anything, fix the contract in the journal. Its test commands may not change afterwards.
Run them yourself. They are rerun when you end, and each must show at least one passing test of a known runner, and no failure.
Put any server that they need in service_commands. In CI, a job that can be reached must run those commands, and fail when they do.
Keep the application's files: change or remove none that is not a test, a manifest or a tool's configuration.
Replace an existing pipeline only if the instructions say so; otherwise add to it.
If the scope is ci and there is no test framework, record the offer to set one up, leave the journal in-progress, and stop.`,
  validate: `Change nothing but the journal and your reports. phase_targets must be exactly the inputs.
Write one new report for each phase, name it in validation_reports, and complete the journal even if the report says FAIL.
A report is Markdown with your findings. Its frontmatter has run_id (the journal's), validation_scope, run_timestamp,
validated_artifacts (that phase's targets, project-relative) and status (PASS, WARN or FAIL).`,
  edit: `Change only the inputs, and leave each well formed. phase_targets must be exactly the inputs.
In edit_applied, give each input one record under its phase: {path, status, before_sha256, after_sha256, reason}.
status is applied, or noop with a reason. A file's digest is the SHA-256 of its bytes, as sha256sum prints it. A folder's is
the SHA-256 of each entry's name followed by its hex digest, sorted by name, with no separators.`,
}

/** The prompt, and the same facts as JSON. `resumed` is the journal that the agent is to continue. */
export function describeTask(settings: Settings, resumed: Journal | undefined): Task {
  const { place, skill, configuration, customisation, request, digests } = settings
  const { root, env } = place.project
  const { scope, operation, instructions, hooks } = request
  const journal = join(root, place.journal)
  const done = resumed?.hooksCompleted ?? []
  const inputs = request.inputs.map((path) => ({ path: path || '.', sha256: digests.get(path)?.content ?? null }))
  const tables = { framework: customisation.workflow, ci: customisation.ci }
  const python = spawnSync('python3', ['--version'], { env, timeout: PROBE_MS, encoding: 'utf8' }).stdout?.trim()
  const shell = process.platform === 'win32' ? (env.ComSpec ?? 'cmd.exe') : '/bin/sh'
  const reading = skill.isExternal
    ? 'SKILL.md, resources/setup-routing.md, resources/setup-state.md and the steps that apply'
    : 'SKILL.md and the files that it sends you to'
  const data = (title: string, value: unknown) => `## ${title}\n\n${formatJson(value)}`
  const parts = [
    `# Test set-up: ${resumed ? `resume ${operation}` : operation}, scope ${scope}

Skill root: ${skill.root}
Knowledge root: ${skill.knowledgeRoot}
Project root: ${root}
Journal: ${journal}
Operation: ${resumed ? `resume (the original operation is ${operation})` : operation}
Scope: ${scope} (phases: ${phasesOf(scope).join(', ')})

Read ${reading}, in full, from the skill root. This run is headless: the operation and scope are settled, so pass
each checkpoint without asking. Work through the phases in order, and start no other agent.
`,
    resumed
      ? `Resume the set-up in the journal. Keep its run_id, setup_operation, contract, targets, reports, finished edits and hook
ledger, and do only what is left. These hooks are completed and must not run again: ${done.join(', ') || 'none'}.\n`
      : 'This is a new set-up. Archive any journal that is there, and write a new one, with a new run_id, before anything else.\n',
    `${DUTIES[operation]}\n`,
    data('Inputs, with their digests when the set-up began', inputs),
    data('Instructions from the user, as a JSON string', instructions),
    data('Hooks, in order. Record each under this key, with exactly this text', hooks),
    data('Configuration. It replaces any that the skill would load itself', configuration.snapshot),
    data('Customisation of each phase, already merged', tables),
    data('Where test commands are rerun, from the project root', {
      shell,
      PATH: env.PATH ?? '',
      python3: python || 'not found',
    }),
    'End with a short summary of the files and the checks. Completion is worked out from the journal and the project, not from that.\n',
  ]
  return {
    prompt: parts.join('\n'),
    request: {
      scope,
      operation: resumed ? 'resume' : operation,
      journal,
      inputs: request.inputs.map((path) => join(root, path)),
      instructions,
      originalOperation: operation,
      projectRoot: root,
      hooks,
      completedHooks: done,
      digests: inputs,
    },
  }
}
