import { ROOT, UNKNOWN, type Variables } from '../test-commands/call.ts'
import { readShellFlags } from '../test-commands/programs.ts'
import { malformed, type Sources, type Value } from './document.ts'
import { isNever, truth } from './expression.ts'
import { combinations } from './matrix.ts'
import { type Obstacle, obstacleAt, type Step } from './step.ts'

const PLATFORM_VARIABLES = { CI: 'true', CIRCLECI: 'true' }

export function readCircleci(sources: Sources, root: Value): Step[] {
  const pipeline = root.get('parameters').texts('default')
  const fill = (text: string, parameters: Variables) =>
    text.replace(
      /<< *([\w.-]+) *>>/g,
      (_, name: string) =>
        (name.startsWith('pipeline.') ? pipeline : parameters)[name.replace(/^(pipeline\.)?parameters\./, '')] ??
        UNKNOWN,
    )
  const holds = (condition: Value, parameters: Variables): boolean | undefined => {
    sources.spend(condition)
    const known = ({ text }: Value) =>
      text === undefined || fill(text, parameters).includes(UNKNOWN) ? undefined : fill(text, parameters)
    if (condition.text !== undefined)
      return /\s/.test(known(condition) ?? '')
        ? isNever(known(condition))
          ? false
          : undefined
        : truth(known(condition))
    const [[operator, operands] = ['', condition]] = condition.entries
    const values = operator
      ? operands.items.map((item) => (operator === 'equal' ? known(item) : holds(item, parameters)))
      : []
    if (operator === 'and' && values.includes(false)) return false
    if (!/^(equal|not|and|or)$/.test(operator) || values.includes(undefined)) return undefined
    return operator === 'equal' ? new Set(values).size === 1 : operator === 'not' ? !values[0] : values.includes(true)
  }
  const never = (when: Value, unless: Value, parameters: Variables) =>
    holds(when, parameters) === false || holds(unless, parameters) === true
      ? obstacleAt(when.or(unless), 'this condition never lets it run')
      : undefined

  function readSteps(
    steps: Value,
    name: string,
    job: Value,
    parameters: Variables,
    outer: Obstacle | undefined,
    depth: number,
  ): Step[] {
    let obstacle = outer
    return steps.items.flatMap((step): Step[] => {
      sources.spend(step, depth)
      const [kind = ''] = step.names
      const body = step.get(kind)
      if (kind === 'when' || kind === 'unless') {
        const [condition, none] = [body.get('condition'), body.with(undefined)]
        return readSteps(
          body.get('steps'),
          name,
          job,
          parameters,
          obstacle ?? (kind === 'when' ? never(condition, none, parameters) : never(none, condition, parameters)),
          depth + 1,
        )
      }
      const command = root.get('commands', kind)
      if (command.exists) {
        const given = {
          ...command.get('parameters').texts('default'),
          ...body.texts('', (text) => fill(text, parameters)),
        }
        return readSteps(command.get('steps'), name, job, given, obstacle, depth + 1)
      }
      const run = body.get('command').or(body)
      if (kind !== 'run' || run.text === undefined) return []
      if (/^circleci(-agent)? step halt$/.test(run.text.trim()))
        obstacle ??= obstacleAt(run, 'the job halts before them')
      const detached = body.get('background').text === 'true' || body.get('when').text === 'on_fail'
      const { flags } = readShellFlags(
        (body.get('shell').or(job.get('shell')).text ?? 'bash -eo pipefail')
          .replace(/^\S*env /, '')
          .split(/\s+/)
          .slice(1),
      )
      // The project is checked out into the job's own folder, unless the checkout names another.
      const home =
        job
          .get('steps')
          .items.map((each) => each.get('checkout', 'path').text)
          .find(Boolean) ??
        job.get('working_directory').text ??
        '~/project'
      const folder = fill(
        body.get('working_directory').or(job.get('working_directory')).text ?? '',
        parameters,
      ).replace(home, ROOT)
      const env = { ...PLATFORM_VARIABLES, ...job.get('environment').texts(), ...body.get('environment').texts() }
      return [
        {
          job: name,
          script: fill(run.text, parameters).replaceAll(home.startsWith('~') ? home : ROOT, ROOT),
          places: run.places,
          folder,
          env,
          errexit: flags.has('e'),
          pipefail: flags.has('pipefail'),
          obstacle:
            obstacle ??
            (detached ? obstacleAt(body, 'the step runs in the background or only after a failure') : undefined),
        },
      ]
    })
  }

  const workflows = root.get('workflows').entries.filter(([name]) => name !== 'version')
  const scheduled = new Set(
    workflows.length === 0
      ? ['build']
      : workflows.flatMap(([, workflow]) => workflow.get('jobs').items.flatMap(({ names }) => names)),
  )
  const unlisted = root
    .get('jobs')
    .entries.filter(([name]) => workflows.length === 0 || !scheduled.has(name))
    .flatMap(([name, job]) =>
      readSteps(
        job.get('steps'),
        name,
        job,
        {},
        scheduled.has(name) ? undefined : obstacleAt(job, `no workflow lists job ${name}`),
        0,
      ),
    )
  return [
    ...workflows.flatMap(([, workflow]) => {
      const entries = workflow
        .get('jobs')
        .items.map((item) => ({ name: item.names[0] ?? '', options: item.get(item.names[0] ?? '') }))
      const blocked = (options: Value, depth: number): Obstacle | undefined => {
        sources.spend(options, depth)
        if (options.get('type').text === 'approval') return obstacleAt(options, 'the job waits for an approval')
        if (options.get('filters', 'branches', 'ignore').names.some((name) => /^\/\^?\.[*+]\$?\/$/.test(name)))
          return obstacleAt(options.get('filters'), 'the job runs on no branch')
        return entries
          .filter((other) => options.get('requires').names.includes(other.options.get('name').text ?? other.name))
          .map((other) => blocked(other.options, depth + 1))
          .find(Boolean)
      }
      return entries.flatMap(({ name, options }) => {
        const job = root.get('jobs', name)
        if (!job.exists && !name.includes('/') && !options.get('type').exists)
          throw malformed(options, `There is no job named ${name}.`)
        const obstacle = never(workflow.get('when'), workflow.get('unless'), {}) ?? blocked(options, 0)
        const [orb = '', orbJob] = name.split('/')
        const rows = combinations(options.get('matrix', 'parameters'))
        if (orbJob === 'test' && root.get('orbs', orb).text?.startsWith('circleci/node@'))
          return rows.map((row) =>
            nodeOrbTest(name, options.or(workflow.get('jobs')), { ...options.texts(), ...row }, obstacle),
          )
        return rows.flatMap((row) =>
          readSteps(
            job.get('steps'),
            name,
            job,
            { ...job.get('parameters').texts('default'), ...options.texts(), ...row },
            obstacle,
            0,
          ),
        )
      })
    }),
    ...unlisted,
  ]
}

/** The `test` job of CircleCI's Node orb, which runs a package script. */
function nodeOrbTest(job: string, { file, line }: Value, parameters: Variables, obstacle: Obstacle | undefined): Step {
  const { 'pkg-manager': manager = 'npm', 'run-command': script = 'test', 'app-dir': folder = '' } = parameters
  return {
    job,
    script: `${manager.replace('-berry', '')} run ${script}`,
    places: [{ file, line }],
    folder: folder.replace('~/project', ROOT),
    env: PLATFORM_VARIABLES,
    errexit: true,
    pipefail: true,
    obstacle,
  }
}
