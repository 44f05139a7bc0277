import { posix } from 'node:path'
import { programName, ROOT, type Variables } from '../test-commands/call.ts'
import { readShellFlags } from '../test-commands/programs.ts'
import { malformed, type Sources, type Value } from './document.ts'
import { interpolate, isNever, type Lookup } from './expression.ts'
import { combinations } from './matrix.ts'
import { type Obstacle, obstacleAt, type Step } from './step.ts'

const AUTOMATIC = ['push', 'pull_request', 'pull_request_target', 'merge_group', 'schedule', 'workflow_run']

interface Context {
  sources: Sources
  event: string
  inputs: Variables
  obstacle: Obstacle | undefined
  depth: number
}

interface JobContext extends Context {
  job: string
  lookUp: Lookup
  env: Variables
  shell: string
  folder: string
}

/** The steps of a workflow, once for each event that starts it and each combination of its matrices. */
export function readGithub(sources: Sources, root: Value): Step[] {
  if (!root.get('on').exists) throw malformed(root, 'The workflow has no trigger: `on` is missing.')
  const on = root.get('on')
  const events = on.names.filter((name) => AUTOMATIC.includes(name) && !filtersAll(on.get(name)))
  const base = { sources, inputs: {}, obstacle: undefined, depth: 0 }
  if (events.length > 0) return events.flatMap((event) => readWorkflow(root, { ...base, event }))
  const called = on.names.includes('workflow_call')
    ? callers(sources, root.file).flatMap((caller) => readGithub(sources, caller))
    : []
  const own = called.filter(({ places }) => places[0]?.file === root.file)
  return own.length > 0
    ? own
    : readWorkflow(root, {
        ...base,
        event: 'workflow_dispatch',
        obstacle: obstacleAt(on, 'no push, pull request or schedule starts this workflow'),
      })
}

function filtersAll(trigger: Value): boolean {
  const ignoresAll = ['branches-ignore', 'paths-ignore'].some((key) => trigger.get(key).names.includes('**'))
  return (
    ignoresAll ||
    ['branches', 'paths'].some(
      (key) => trigger.get(key).exists && trigger.get(key).names.every((name) => name.startsWith('!')),
    )
  )
}

function callers(sources: Sources, file: string): Value[] {
  const place = { file, line: 1 }
  return (sources.files.list('.github/workflows') ?? [])
    .map((name) => `.github/workflows/${name}`)
    .filter((path) => /\.ya?ml$/.test(path) && path !== file && sources.text(path, place).includes(`./${file}`))
    .map((path) => sources.yaml(path, place))
    .filter((caller) =>
      caller.get('on').names.some((name) => AUTOMATIC.includes(name) && !filtersAll(caller.get('on', name))),
    )
}

function readWorkflow(root: Value, context: Context): Step[] {
  const jobs = root.get('jobs')
  if (jobs.entries.length === 0) throw malformed(jobs, 'The workflow has no jobs.')
  const global: Lookup = (name) => {
    if (name === 'github.event_name') return context.event
    if (name === 'github.workspace') return ROOT
    return name.startsWith('inputs.') ? (context.inputs[name.slice(7)] ?? '') : undefined
  }
  const obstacles = new Map<string, Obstacle | undefined>()
  const blocked = (name: string, from: Value, depth: number): Obstacle | undefined => {
    context.sources.spend(from, depth)
    if (obstacles.has(name)) return obstacles.get(name)
    const job = jobs.get(name)
    if (!job.exists) throw malformed(from, `There is no job named ${name}.`)
    const needed = job
      .get('needs')
      .items.map((need) => blocked(need.text ?? '', need, depth + 1))
      .find(Boolean)
    const regardless = /\b(always|cancelled)\(\)/.test(job.get('if').text ?? '')
    const obstacle = isNever(job.get('if').text, global)
      ? obstacleAt(job.get('if'), `the condition of job ${name} never holds`)
      : regardless
        ? undefined
        : needed
    obstacles.set(name, obstacle)
    return obstacle
  }
  return jobs.entries.flatMap(([name, job]) => {
    if (!job.get('uses').exists && !job.get('runs-on').exists) throw malformed(job, `Job ${name} has no runs-on.`)
    const matrix = job.get('strategy', 'matrix')
    const dead = context.obstacle ?? blocked(name, job, 0)
    return combinations(matrix).flatMap((row) => {
      const dynamic = matrix.text !== undefined || matrix.get('include').text !== undefined
      const lookUp: Lookup = (key) =>
        key.startsWith('matrix.') ? (row[key.slice(7)] ?? (dynamic ? undefined : '')) : global(key)
      const fill = (text: string) => interpolate(text, lookUp)
      const obstacle = dead ?? tolerated(job, lookUp)
      const uses = job.get('uses')
      if (uses.text?.startsWith('./')) {
        context.sources.spend(uses, context.depth)
        const called = context.sources.yaml(uses.text, uses)
        if (!called.get('on').names.includes('workflow_call'))
          throw malformed(uses, `${called.file} has no workflow_call trigger.`)
        const inputs = {
          ...called.get('on', 'workflow_call', 'inputs').texts('default'),
          ...job.get('with').texts('', fill),
        }
        return readWorkflow(called, { ...context, inputs, obstacle, depth: context.depth + 1 })
      }
      const setting = (key: string) => job.get('defaults', 'run', key).or(root.get('defaults', 'run', key)).text
      const shell = setting('shell') ?? (/windows/i.test(fill(job.get('runs-on').names.join())) ? 'pwsh' : 'bash -e')
      const env = {
        GITHUB_WORKSPACE: ROOT,
        CI: 'true',
        GITHUB_ACTIONS: 'true',
        ...root.get('env').texts('', fill),
        ...job.get('env').texts('', fill),
      }
      return readSteps(job.get('steps'), {
        ...context,
        obstacle,
        job: name,
        lookUp,
        env,
        shell,
        folder: setting('working-directory') ?? '',
      })
    })
  })
}

function readSteps(steps: Value, context: JobContext): Step[] {
  let checkout = ''
  return steps.items.flatMap((step): Step[] => {
    context.sources.spend(step, context.depth)
    const env: Variables = { ...context.env, ...step.get('env').texts('', (text) => interpolate(text, context.lookUp)) }
    const lookUp: Lookup = (name) => (name.startsWith('env.') ? env[name.slice(4)] : context.lookUp(name))
    const fill = (text: string) => interpolate(text, lookUp)
    const never = isNever(step.get('if').text, lookUp)
      ? obstacleAt(step.get('if'), "the step's condition never holds")
      : undefined
    const obstacle = context.obstacle ?? never ?? tolerated(step, lookUp)
    const uses = step.get('uses')
    if (uses.text?.startsWith('actions/checkout@') && !step.get('with', 'repository').exists)
      checkout = step.get('with', 'path').text ?? ''
    if (uses.text?.startsWith('./')) {
      const path = ['action.yml', 'action.yaml']
        .map((name) => posix.join(uses.text ?? '', name))
        .find((file) => context.sources.files.read(file))
      if (!path) return []
      const action = context.sources.yaml(path, uses)
      const inputs = { ...action.get('inputs').texts('default'), ...step.get('with').texts('', fill) }
      const inner: Lookup = (name) => (name.startsWith('inputs.') ? (inputs[name.slice(7)] ?? '') : lookUp(name))
      return readSteps(action.get('runs', 'steps'), {
        ...context,
        obstacle,
        env,
        lookUp: inner,
        folder: '',
        depth: context.depth + 1,
      })
    }
    const run =
      /^nick-(fields|invision)\/retry@/.test(uses.text ?? '') && !step.get('with', 'continue_on_error').exists
        ? step.get('with', 'command')
        : step.get('run')
    const shell = fill(step.get('shell').text ?? context.shell)
    const [program = '', ...args] = shell.split(/\s+/)
    if (run.text === undefined || !/^(bash|sh|zsh|pwsh|powershell|cmd)$/.test(programName(program))) return []
    const { flags, operands } = readShellFlags(args)
    // Such a shell does not run the step's text, or not that alone.
    if (flags.has('n') || (/sh$/.test(program) && program !== 'pwsh' && (flags.has('c') || operands.length > 1)))
      return []
    const folder = posix.relative(
      posix.resolve(ROOT, checkout),
      posix.resolve(ROOT, fill(step.get('working-directory').text ?? context.folder)),
    )
    const errexit = flags.has('e') || shell === 'bash' || shell === 'sh'
    return [
      {
        job: context.job,
        script: fill(run.text),
        places: run.places,
        folder,
        env,
        obstacle,
        errexit,
        pipefail: flags.has('pipefail') || shell === 'bash',
      },
    ]
  })
}

function tolerated(owner: Value, lookUp: Lookup): Obstacle | undefined {
  const setting = owner.get('continue-on-error')
  return setting.exists && !isNever(setting.text, lookUp)
    ? obstacleAt(setting, 'continue-on-error ignores its failure')
    : undefined
}
