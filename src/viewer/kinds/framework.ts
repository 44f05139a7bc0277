import { shortId } from '../../store/link.ts'
import type { Run } from '../../store/manifest.ts'
import { readSetupRequest } from '../../verify/framework/request.ts'
import { readSetupVerdict, type Verification } from '../../verify/framework/verdict.ts'
import { badge, count, describeExit, facts, section, table } from '../blocks.ts'
import type { Block, Inline } from '../model.ts'
import type { Reader } from '../reader.ts'
import type { KindView } from './kind.ts'

const SUBJECTS = { framework: 'the test framework', ci: 'the CI pipeline', both: 'the test framework and CI' }
const VERBS = { create: 'Set up', validate: 'Validate', edit: 'Edit' }

export const frameworkView: KindView = {
  headline({ objects }, run) {
    const verdict = readSetupVerdict(objects, run)
    if (!verdict) return {}
    const { operation, scope, resumed, issues } = verdict
    return {
      title: `${VERBS[operation]} ${SUBJECTS[scope]}${resumed ? ' (resumed)' : ''}`,
      reasons: issues.map(({ message }) => message),
    }
  },

  sections(reader, run) {
    const verdict = readSetupVerdict(reader.objects, run)
    if (!verdict) return []
    const { verification, pipeline, validation, claims, changes, artifacts } = verdict
    const after = run.after ?? run.input
    const checks: Inline[][] = [
      ...verification.map((each) => [
        badge(each.verdict),
        'Tests, run again',
        [{ code: each.command }, { quiet: describe(each) }],
      ]),
      ...(pipeline?.proofs ?? []).map(({ command, job, file, line, note }) => [
        badge('proven'),
        `A CI step runs them (${pipeline?.platform})`,
        [{ code: command }, `in job ${job},`, { file: reader.fileIn(after, file), line }, { quiet: note ?? '' }],
      ]),
      ...(validation?.reports ?? []).map(({ phase, path, status }) => [
        badge(status),
        `Validation of ${SUBJECTS[phase]}`,
        { file: reader.fileIn(after, path) },
      ]),
    ]
    const changed = new Set(changes.map(({ path }) => path))
    return [
      ...section('Checks', table(['Result', 'Check', 'Evidence'], checks)),
      ...section(
        'The agent’s own claims, which cannot be checked',
        table(
          ['Subject', 'Claim'],
          claims.map(({ subject, text }) => [subject, text]),
        ),
      ),
      ...section('Test output', ...verification.flatMap((each) => outputOf(reader, run, each))),
      ...reader.patches('Patch', run.input, after, `tea diff ${shortId(run.id)}`, (path) => changed.has(path)),
      ...reader.guarded('Request', () => {
        const { agent, instructions, inputs } = readSetupRequest(reader.objects, run.request)
        return section(
          'Request',
          facts({
            Agent: agent.model ? `${agent.name} (${agent.model})` : agent.name,
            Instructions: instructions,
            Inputs: inputs.map((code) => ({ code })),
          }),
        )
      }),
      ...section(
        'The journal, and what it refers to',
        table(
          ['File'],
          artifacts.map((path) => [
            reader.entry(after, path)?.kind === 'directory'
              ? { code: `${path}/` }
              : { file: reader.fileIn(after, path) },
          ]),
        ),
      ),
    ]
  },
}

function describe({ exitCode, error, passedTests, failedTests, skippedTests }: Verification): string {
  const counts = `${count(passedTests)} passed, ${count(failedTests)} failed, ${count(skippedTests)} skipped`
  return `${describeExit(exitCode)}: ${counts}. ${error ?? ''}`
}

function outputOf(reader: Reader, run: Run, { command, stdout, stderr }: Verification): Block[] {
  return [stdout, stderr].flatMap((path): Block[] => {
    const [, number = '', name = ''] = /^attempt-(\d+)\/(.*)$/.exec(path) ?? []
    const attempt = run.attempts[Number(number) - 1]
    const entry = attempt && reader.entry(attempt, name)
    return entry?.sizeBytes ? [{ type: 'file', title: command, file: reader.file(path, entry), isOpen: true }] : []
  })
}
