import { isScalar, parseDocument, visit } from 'yaml'
import { childPath, isWithin } from '../../../store/names.ts'
import { TEST_FILE } from '../../../verify/framework/check-create.ts'
import { section } from '../../../verify/framework/report.ts'
import { type Phase, phasesOf } from '../../../verify/framework/request.ts'
import { syntaxProblem } from '../../../verify/framework/syntax.ts'
import { VALIDATION_STATUSES, type ValidationStatus } from '../../../verify/framework/verdict.ts'
import { checkPipeline, formatFinding } from '../../../verify/pipelines/check.ts'
import { isPipelinePath } from '../../../verify/pipelines/platform.ts'
import { resolveCommand } from '../../../verify/test-commands/resolve.ts'
import type { Inventory } from '../../../verify/tests/inventory.ts'
import { isHelperPath } from '../../../verify/tests/test-paths.ts'
import type { Settings } from '../options.ts'
import { type Session, withFrontmatter } from './session.ts'
import { type Survey, unsupported } from './stack.ts'

/** Whoever opens a pull request or starts the workflow chooses these, and GitHub pastes them into the script. */
const UNTRUSTED = /\$\{\{[^}]*\b(inputs\.|github\.event\.|github\.head_ref)[^}]*\}\}/

type Finding = [ValidationStatus, string]

/** Reads each input without running anything, so that nothing in the project can change. */
export function planValidate(settings: Settings, survey: Survey, inventory: Inventory, all: string[]) {
  const { request, place, previous } = settings
  const phases = phasesOf(request.scope)
  const saved = request.resume ? previous.journal : undefined
  const filesOf = (input: string) => all.filter((path) => isWithin(path, input))
  const phaseOf = (input: string): Phase => (filesOf(input).some(isPipelinePath) ? 'ci' : 'framework')
  const targetsOf = (phase: Phase) =>
    saved?.targets[phase].length
      ? saved.targets[phase]
      : request.inputs.filter((input) => phases.length === 1 || phaseOf(input) === phase)
  const idle = phases.find((phase) => targetsOf(phase).length === 0)
  if (idle) throw unsupported(`no input belongs to the ${idle} phase; add one, or narrow --scope`)

  return async (session: Session) => {
    const run_timestamp = place.project.store.host.now().toISOString().replace(/[-:.]/g, '')
    const pathOf = (phase: Phase) =>
      saved?.reports[phase][0] ??
      childPath(place.testArtifacts, `${phase}/${phase}-validation-report-inputs-${run_timestamp}.md`)
    const named = (phase: Phase) => targetsOf(phase).map((path) => path || '.')
    session.save({ phase_targets: session.byPhase(named), validation_reports: session.byPhase(pathOf) })
    for (const phase of phases) {
      const findings = targetsOf(phase).flatMap((input) =>
        examine(input, filesOf(input), { survey, inventory, settings }),
      )
      const status = VALIDATION_STATUSES.findLast((each) => findings.some(([found]) => found === each))
      const texts = (wanted: ValidationStatus) =>
        findings.filter(([found]) => found === wanted).map(([, text]) => session.tools.masker.text(text))
      const body = [
        `\n# Validation: ${status}`,
        'These checks read the files. No test was run.',
        ...section('Failures', texts('FAIL')),
        ...section('Warnings', texts('WARN')),
        ...section('Passed', texts('PASS')),
      ]
      const fields = {
        run_id: session.runId,
        validation_scope: 'inputs',
        run_timestamp,
        validated_artifacts: named(phase),
        status,
      }
      const isOwn = Buffer.from(survey.files.read(pathOf(phase)) ?? []).includes(session.runId)
      session.write(pathOf(phase), withFrontmatter(fields, `${body.join('\n\n')}\n`), { isOwn })
      for (const [found, text] of findings) session.tools.log(`${found} ${text}`)
    }
    session.complete()
  }
}

function examine(
  input: string,
  paths: string[],
  { survey, inventory, settings }: { survey: Survey; inventory: Inventory; settings: Settings },
): Finding[] {
  const { files } = survey
  const findings: Finding[] = []
  const pipelines = paths.filter(isPipelinePath)
  const checks = pipelines.map((path) => checkPipeline({ files, path, commands: [], nested: settings.request.nested }))
  for (const { proofs, findings: faults } of checks) {
    // In a folder of workflows, one that runs the tests is enough.
    const counted = faults.filter(({ code }) => code !== 'PIPELINE_NOT_RUN' || !checks.some(({ proven }) => proven))
    findings.push(...counted.map((fault): Finding => ['FAIL', formatFinding(fault)]))
    findings.push(
      ...proofs.map(
        ({ file, line, job }): Finding => ['PASS', `${file}:${line}: Job ${job} runs tests, and fails when they do.`],
      ),
    )
  }
  for (const path of pipelines) findings.push(...injections(path, survey.text(path)))

  const tests = inventory.tests.filter(({ file }) => isWithin(file, input))
  const active = tests.filter(({ state }) => state === 'active')
  for (const { file, line, title, state, reason } of tests) {
    if (state !== 'active')
      findings.push(['WARN', `${file}:${line}: The test "${title}" is ${state}${reason ? `: ${reason}` : ''}`])
  }
  const isForTests =
    tests.length > 0 || (isHelperPath(`${input}/`) && files.list(input) !== undefined) || TEST_FILE.test(input)
  if (active.length > 0)
    findings.push(['PASS', `${input || '.'} holds ${active.length} tests that run and assert something.`])
  else if (isForTests) findings.push(['FAIL', `${input || '.'} holds no test that runs and asserts something.`])
  for (const { file, line, message } of inventory.problems.filter(({ file }) => isWithin(file, input))) {
    findings.push(['FAIL', `${file}:${line ?? 1}: ${message}`])
  }

  const bytes = pipelines.length > 0 || tests.length > 0 ? undefined : files.read(input)
  const problem = bytes && syntaxProblem(input, bytes)
  if (problem) findings.push(['FAIL', problem])
  else if (/(^|\/)package\.json$/.test(input)) {
    const { invocations, failsWith } = resolveCommand('npm test', {
      files,
      folder: input.replace(/\/?package\.json$/, ''),
    })
    const runs = invocations.some(({ kind }) => kind === 'runner') && failsWith(({ kind }) => kind === 'runner')
    findings.push([
      runs ? 'PASS' : 'FAIL',
      `${input}: The test script ${runs ? 'runs' : 'does not run'} a known test runner whose failure counts.`,
    ])
  } else if (problem === null) findings.push(['PASS', `${input} is well formed. Its settings were not judged.`])
  return findings.length > 0 ? findings : [['WARN', `${input || '.'} is of a kind that builtin has no check for.`]]
}

function injections(path: string, text: string): Finding[] {
  if (!path.includes('.github/')) return []
  const findings: Finding[] = []
  visit(parseDocument(text), {
    Pair(_, { key, value }) {
      const found = isScalar(key) && key.value === 'run' && isScalar(value) && UNTRUSTED.exec(String(value.value))?.[0]
      if (!found) return
      const line = text.slice(0, Math.max(text.indexOf(found, key.range?.[0]), key.range?.[0] ?? 0)).split('\n').length
      findings.push(['FAIL', `${path}:${line}: The script interpolates ${found}. Pass it through env instead.`])
    },
  })
  return findings
}
