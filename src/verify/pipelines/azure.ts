import { posix } from 'node:path'
import { ROOT, UNKNOWN, type Variables } from '../test-commands/call.ts'
import type { Sources, Value } from './document.ts'
import { interpolate, isNever } from './expression.ts'
import { type Obstacle, obstacleAt, type Step } from './step.ts'

interface Context {
  job: string
  parameters: Variables
  variables: Variables
  obstacle: Obstacle | undefined
  depth: number
}

const ROOT_VARIABLES = { 'Build.SourcesDirectory': ROOT, 'System.DefaultWorkingDirectory': ROOT }

export function readAzure(sources: Sources, root: Value): Step[] {
  function read(node: Value, outer: Context, siblings: Value[]): Step[] {
    sources.spend(node, outer.depth)
    const variables = { ...outer.variables, ...named(node.get('variables'), 'value') }
    const lookUp = (name: string) =>
      name.startsWith('parameters.')
        ? outer.parameters[name.slice(11)]
        : variables[name.replace(/^variables(\.|\[')|'\]$/g, '')]
    const fill = (text: string) =>
      interpolate(text, lookUp).replace(
        /\$\(([\w.]+)\)/g,
        (macro, name) => variables[name] ?? (name === 'pwd' ? macro : UNKNOWN),
      )
    const dead = (each: Value, depth: number): Obstacle | undefined => {
      sources.spend(each, depth)
      if (isNever(each.get('condition').text, lookUp))
        return obstacleAt(each.get('condition'), 'this condition never holds')
      if (isNever(each.get('enabled').text, lookUp) || each.get('trigger').text === 'manual')
        return obstacleAt(each, 'this is switched off or started by hand')
      if (/always\(\)/.test(each.get('condition').text ?? '')) return undefined
      const before =
        each.get('stage').exists && !each.get('dependsOn').exists
          ? siblings.slice(0, siblings.indexOf(each)).slice(-1)
          : []
      const needed = siblings.filter((other) =>
        each.get('dependsOn').names.includes(other.get('job').or(other.get('stage')).text ?? ''),
      )
      return [...before, ...needed].map((other) => dead(other, depth + 1)).find(Boolean)
    }
    const tolerant = node.get('continueOnError')
    const obstacle =
      outer.obstacle ??
      dead(node, 0) ??
      (tolerant.exists && !isNever(tolerant.text, lookUp)
        ? obstacleAt(tolerant, 'continueOnError ignores its failure')
        : undefined)
    const context = { ...outer, variables, obstacle, job: node.get('job').text ?? outer.job, depth: outer.depth + 1 }
    const template = node.get('template').or(node.get('extends', 'template'))
    if (template.text && !/@(?!self$)/.test(template.text)) {
      const path = template.text.replace(/@self$/, '')
      const file = sources.yaml(path.startsWith('/') ? path : posix.join(posix.dirname(template.file), path), template)
      const given = node.get('parameters').or(node.get('extends', 'parameters')).texts('', fill)
      return read(file, { ...context, parameters: { ...named(file.get('parameters'), 'default'), ...given } }, [])
    }
    const inserted = node.entries.filter(
      ([key]) => /^\$\{\{\s*(if|each) /.test(key) && !isNever(/^\$\{\{\s*if (.*)\}\}$/.exec(key)?.[1], lookUp),
    )
    const children = [
      node.get('stages'),
      node.get('jobs'),
      node.get('steps'),
      ...inserted.map(([, value]) => value),
    ].flatMap(({ items }) => items)
    const rows = node.get('strategy', 'matrix').entries.map(([, row]) => row.texts())
    if (children.length > 0)
      return (rows.length > 0 ? rows : [{}]).flatMap((row) =>
        children.flatMap((child) => read(child, { ...context, variables: { ...variables, ...row } }, children)),
      )
    const run = scriptOf(node)
    if (run.text === undefined) return []
    const inputs = node.get('inputs')
    const ignoring = node.get('ignoreLASTEXITCODE').or(inputs.get('ignoreLASTEXITCODE'))
    const folder = fill(
      node.get('workingDirectory').or(inputs.get('workingDirectory')).or(inputs.get('workingDir')).text ?? '',
    )
    const env = { TF_BUILD: 'True', ...variables, ...node.get('env').texts('', fill) }
    return [
      {
        job: context.job,
        script: fill(run.text),
        places: run.places,
        folder,
        env,
        errexit: false,
        pipefail: false,
        obstacle: obstacle ?? (ignoring.text === 'true' ? obstacleAt(ignoring, 'the exit code is ignored') : undefined),
      },
    ]
  }
  const isManual =
    root.get('trigger').text === 'none' && root.get('pr').text === 'none' && !root.get('schedules').exists
  const obstacle = isManual ? obstacleAt(root.get('trigger'), 'nothing starts this pipeline') : undefined
  return read(
    root,
    { job: 'Job', parameters: named(root.get('parameters'), 'default'), variables: ROOT_VARIABLES, obstacle, depth: 0 },
    [],
  )
}

/** Variables and parameters are a mapping, or a list of entries with a name. */
function named(value: Value, field: string): Variables {
  if (!Array.isArray(value.content)) return value.texts(field)
  return Object.fromEntries(value.items.map((item) => [item.get('name').text ?? '', item.get(field).text ?? UNKNOWN]))
}

function scriptOf(step: Value): Value {
  const input = (name: string) => step.get('inputs', name).text ?? ''
  const commands: Record<string, string> = {
    Npm: input('command') === 'custom' ? `npm ${input('customCommand')}` : '',
    DotNetCoreCLI: `dotnet ${input('command')} ${input('projects').includes('*') ? '' : input('projects')} ${input('arguments')}`,
    Maven: `mvn ${input('goals') || 'package'} ${input('options')}`,
    Go: `go ${input('command')} ${input('arguments')}`,
    Bash: input('filePath') && `bash ${input('filePath')} ${input('arguments')}`,
  }
  const task = step.get('task').text?.split('@')[0] ?? ''
  if (Object.hasOwn(commands, task) && commands[task]) return step.get('task').with(commands[task])
  if (/^(CmdLine|Bash|PowerShell)$/.test(task)) return step.get('inputs', 'script')
  return step.get('script').or(step.get('bash')).or(step.get('pwsh')).or(step.get('powershell'))
}
