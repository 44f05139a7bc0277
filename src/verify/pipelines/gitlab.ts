import { posix } from 'node:path'
import picomatch from 'picomatch'
import { ROOT, UNKNOWN, type Variables, wordSet } from '../test-commands/call.ts'
import { malformed, type Sources, type Value } from './document.ts'
import { isNever } from './expression.ts'
import { combinations } from './matrix.ts'
import { type Obstacle, obstacleAt, type Step } from './step.ts'

const KEYWORDS = wordSet(
  'stages workflow default variables include image services before_script after_script cache spec',
)
const SOURCES = ['push', 'merge_request_event', 'schedule']

export function readGitlab(sources: Sources, file: Value): Step[] {
  const unread: Value[] = []
  const root = withIncludes(sources, file, new Set([file.file]), unread)
  const resolved = new Map<string, Value>()
  const job = (name: string, depth = 0): Value => {
    const own = root.get(name)
    sources.spend(own, depth)
    const lost = unread.length === 0 && own.get('extends').names.find((parent) => !root.get(parent).exists)
    if (lost) throw malformed(own.get('extends'), `There is no job named ${lost} to extend.`)
    const value =
      resolved.get(name) ??
      [...own.get('extends').names.map((parent) => job(parent, depth + 1)), own].reduce((base, over) =>
        merge(sources, base, over),
      )
    resolved.set(name, value)
    return value
  }
  const flatten = (value: Value, depth = 0): Value[] => {
    sources.spend(value, depth)
    const [name = '', ...keys] = value.tag === '!reference' ? value.names : []
    if (name) return flatten(job(name).get(...keys), depth + 1)
    return Array.isArray(value.content) ? value.content.flatMap((item) => flatten(item, depth + 1)) : value.items
  }
  const variables = (owner: Value) =>
    owner.get('variables').texts('value', (text) => (text.includes('$') ? UNKNOWN : text))
  const stages = root.get('stages').exists
    ? [...flatten(root.get('stages')).map(({ text }) => text), '.pre', '.post']
    : ['.pre', 'build', 'test', 'deploy', '.post']

  const blocked = (name: string, source: string, row: Variables, depth = 0): Obstacle | undefined => {
    const own = job(name)
    sources.spend(own, depth)
    const known: Variables = { ...variables(root), ...variables(own), ...row, CI_PIPELINE_SOURCE: source }
    // The first rule that may match and lets the job run, unless one that must match comes before it.
    const choose = (rules: Value): Value | undefined => {
      const lookUp = (key: string) => known[key.replace(/[${}]/g, '')]
      for (const rule of flatten(rules).filter((each) => !isNever(each.get('if').text, lookUp))) {
        if (!/^(never|manual)$/.test(rule.get('when').text ?? '')) return rule
        const certain = !rule.get('if').exists || isNever(`!(${rule.get('if').text})`, lookUp)
        if (certain && !rule.get('changes').exists && !rule.get('exists').exists) break
      }
      return undefined
    }
    const workflow = root.get('workflow', 'rules')
    if (workflow.exists && !choose(workflow))
      return obstacleAt(workflow, 'the workflow rules never start a pipeline by themselves')
    const rule = choose(own.get('rules'))
    if (own.get('rules').exists && !rule)
      return obstacleAt(own.get('rules'), `the rules of job ${name} never run it by themselves`)
    const setting = (key: string) => rule?.get(key).or(own.get(key)) ?? own.get(key)
    if (/^(never|manual|on_failure)$/.test(setting('when').text ?? ''))
      return obstacleAt(setting('when'), `job ${name} has when: ${setting('when').text}`)
    const only = own.get('only', 'refs').or(own.get('only'))
    if (only.exists && only.names.every((ref) => /^(web|api|triggers|chat)$/.test(ref)))
      return obstacleAt(only, `job ${name} runs only on request`)
    if (own.get('except').names.includes('branches') && !only.exists)
      return obstacleAt(own.get('except'), `job ${name} runs on no branch`)
    if (depth === 0 && setting('allow_failure').exists && setting('allow_failure').text !== 'false')
      return obstacleAt(setting('allow_failure'), 'allow_failure ignores its failure')
    const stage = own.get('stage').text ?? 'test'
    if (!stages.includes(stage)) return obstacleAt(own.get('stage'), `there is no stage named ${stage}`)
    for (const need of flatten(own.get('needs'))) {
      const other = need.text ?? need.get('job').text ?? ''
      if (need.get('optional').text === 'true' || need.get('project').exists || need.get('pipeline').exists) continue
      const missing =
        root.get(other).exists || root.get('include').exists
          ? undefined
          : obstacleAt(need, `there is no job named ${other}`)
      const obstacle = missing ?? blocked(other, source, {}, depth + 1)
      if (obstacle) return obstacle
    }
    return undefined
  }

  return root.names
    .filter((name) => !name.startsWith('.') && !KEYWORDS.has(name))
    .flatMap((name) => {
      const own = job(name)
      if (!own.get('script').exists) return []
      const before = own.get('before_script').or(root.get('default', 'before_script')).or(root.get('before_script'))
      const lines = [...flatten(before), ...flatten(own.get('script'))]
      const odd = lines.find(({ text }) => text === undefined)
      if (odd) throw malformed(odd, 'A script line must be text. Quote a line that holds a colon and a space.')
      const rows = own.get('parallel', 'matrix').items.flatMap(combinations)
      return (rows.length > 0 ? rows : [{}]).map((row) => {
        const obstacles = SOURCES.map((source) => blocked(name, source, row))
        const env = {
          CI: 'true',
          GITLAB_CI: 'true',
          CI_PROJECT_DIR: ROOT,
          ...variables(root),
          ...variables(own),
          ...row,
        }
        const script = lines.map(({ text }) => text).join('\n')
        return {
          job: name,
          script,
          places: lines.flatMap(({ places }) => places),
          folder: '',
          env,
          errexit: true,
          pipefail: true,
          obstacle: obstacles.every(Boolean) ? obstacles[0] : undefined,
        }
      })
    })
}

/** Adds the includes that it passes over, such as remote ones, to `unread`. */
function withIncludes(sources: Sources, root: Value, seen: Set<string>, unread: Value[]): Value {
  const included = root.get('include').items.flatMap((item) => {
    const local = (item.text ?? item.get('local').text)?.replace(/^\.?\//, '')
    const rules = item.get('rules').items
    if (
      !local ||
      /^https?:|\$/.test(local) ||
      (rules.length > 0 && rules.every((rule) => rule.get('when').text === 'never' || isNever(rule.get('if').text)))
    ) {
      unread.push(item)
      return []
    }
    const paths = local.includes('*')
      ? listFiles(sources, picomatch.scan(local).base, item).filter((path) =>
          picomatch.isMatch(path, local.replace(/\*\*(?!\/)/, '**/*'), { dot: true }),
        )
      : [local]
    return paths
      .filter((path) => !seen.has(path) && seen.add(path))
      .map((path) => withIncludes(sources, sources.yaml(path, item), seen, unread))
  })
  return [...included, root].reduce((base, over) => merge(sources, base, over))
}

function listFiles(sources: Sources, path: string, from: Value): string[] {
  sources.spend(from, path.split('/').length)
  return sources.files.list(path)?.flatMap((name) => listFiles(sources, posix.join(path, name), from)) ?? [path]
}

/** Mappings merge at every depth; anything else is replaced. */
function merge(sources: Sources, base: Value, over: Value): Value {
  sources.spend(over)
  if (base.entries.length === 0 || !(over.content instanceof Map)) return over
  return over.with(
    new Map([
      ...base.entries,
      ...over.entries.map(([key, value]): [string, Value] => [key, merge(sources, base.get(key), value)]),
    ]),
  )
}
