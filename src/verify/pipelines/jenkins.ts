import { posix } from 'node:path'
import { assignmentsIn, ROOT, UNKNOWN, type Variables } from '../test-commands/call.ts'
import { readShellFlags } from '../test-commands/programs.ts'
import { malformed } from './document.ts'
import { isNever } from './expression.ts'
import { parseGroovy, type Statement, type Token } from './groovy.ts'
import { type Obstacle, obstacleAt, type Step } from './step.ts'

interface Context {
  job: string
  folder: string
  env: Variables
  obstacle: Obstacle | undefined
}

/** Declarative and scripted pipelines. */
export function readJenkins(file: string, source: string): Step[] {
  const root = parseGroovy(file, source)
  const functions = new Map(
    root
      .filter(({ head, body }) => body && /^(def|void)$/.test(head[0]?.text ?? '') && head[2]?.text === '(')
      .map((each) => [each.head[1]?.text, each]),
  )
  const at = ({ head }: Statement, reason: string) => obstacleAt({ file, line: head[0]?.line ?? 1 }, reason)

  function read(statements: Statement[], outer: Context): Step[] {
    const when = statements.find((each) => nameOf(each) === 'when' && each.body?.some(isFalse))
    const settings = statements.filter((each) => nameOf(each) === 'environment').flatMap(({ body }) => body ?? [])
    const env = {
      ...outer.env,
      ...Object.fromEntries(settings.map(({ head }) => [head[0]?.text, head[2]?.text ?? ''])),
    }
    let obstacle = outer.obstacle ?? (when && at(when, "the stage's condition never holds"))
    return statements.flatMap((statement, index) => {
      const { head, body } = statement
      const name = nameOf(statement)
      const context = { ...outer, env, obstacle }
      if (name === 'return' || name === 'input') obstacle ??= at(statement, `${name} comes before them`)
      if (!body) {
        // A function is followed once, which also ends recursion.
        const called = functions.get(name)
        functions.delete(name)
        return called ? read(called.body ?? [], context) : readShellStep(statement, context)
      }
      if (/^(def|void)$/.test(name)) return []
      const label = head.find(({ kind }) => kind === 'string')?.text
      const reason = blockObstacle(statement, statements[index - 1], statements[index + 1])
      const added = name === 'withEnv' ? head.filter(({ kind }) => kind === 'string').map(({ text }) => text) : []
      return read(body, {
        env: { ...env, ...assignmentsIn(added) },
        job: name === 'stage' ? (label ?? outer.job) : outer.job,
        folder: name === 'dir' ? posix.join(outer.folder, label ?? '..') : outer.folder,
        obstacle: obstacle ?? (reason ? at(statement, reason) : undefined),
      })
    })
  }

  function readShellStep(statement: Statement, context: Context): Step[] {
    const { head } = statement
    const start = head.findIndex(({ kind, text }) => kind === 'word' && /^(sh|bat|powershell|pwsh)$/.test(text))
    const args = head.slice(start + 1).filter(({ kind, text }) => kind !== 'mark' || !'()'.includes(text))
    const argument = (name: string) =>
      args.find((_, index) => args[index - 2]?.text === name && args[index - 1]?.text === ':')
    const script = argument('script') ?? args[0]
    // Text joined on with `+` could be anything, `|| true` included.
    if (start < 0 || script?.kind !== 'string' || args[args.indexOf(script) + 1]?.text === '+') return []
    const guarded = /^(if|else)$/.test(nameOf(statement))
      ? at(statement, 'they run under a condition on the same line')
      : undefined
    const ignored =
      argument('returnStatus')?.text === 'true' ? at(statement, 'returnStatus ignores their failure') : undefined
    const shebang = /^#!(?:\S*env )?\S+(.*)/.exec(script.text)
    const { flags } = readShellFlags((shebang?.[1] ?? (head[start]?.text === 'sh' ? '-e' : '')).trim().split(/\s+/))
    const places = script.text.split('\n').map((_, offset) => ({ file, line: script.line + offset }))
    return [
      {
        ...context,
        script: script.text,
        places,
        errexit: flags.has('e'),
        pipefail: flags.has('pipefail'),
        obstacle: context.obstacle ?? guarded ?? ignored,
      },
    ]
  }

  const contains = (statements: Statement[]): boolean =>
    statements.some((each) => each.body && (/^(pipeline|node)$/.test(nameOf(each)) || contains(each.body)))
  if (!contains(root)) throw malformed({ file, line: 1 }, 'The file has no pipeline or node block.')
  return read(root, {
    job: 'pipeline',
    folder: '',
    env: { CI: 'true', JENKINS_URL: UNKNOWN, WORKSPACE: ROOT },
    obstacle: undefined,
  })
}

function nameOf({ head }: Statement): string {
  return head[0]?.kind === 'word' ? head[0].text : ''
}

function sourceOf(tokens: Token[]): string {
  return tokens
    .filter(({ text }) => text !== 'return')
    .map(({ kind, text }) => (kind === 'string' ? `'${text}'` : text))
    .join(' ')
}

function isFalse(condition: Statement): boolean {
  const body = condition.body ?? []
  const name = nameOf(condition)
  if (name === 'allOf') return body.some(isFalse)
  if (name === 'anyOf') return body.every(isFalse)
  if (name === 'not')
    return body.some(
      (inner) => nameOf(inner) === 'expression' && isNever(`!(${sourceOf(inner.body?.at(-1)?.head ?? [])})`),
    )
  return name === 'expression' && isNever(sourceOf(body.at(-1)?.head ?? []))
}

function blockObstacle(
  block: Statement,
  previous: Statement | undefined,
  next: Statement | undefined,
): string | undefined {
  const name = nameOf(block)
  const rethrows = (each: Statement) =>
    /^(throw|error)$/.test(nameOf(each)) || sourceOf(each.head) === "currentBuild.result = 'FAILURE'"
  if (name === 'warnError' || (name === 'catchError' && /buildResult : (?!'FAILURE')/.test(sourceOf(block.head))))
    return `${name} ignores their failure`
  if (name === 'try' && next && nameOf(next) === 'catch' && !next.body?.some(rethrows))
    return 'a catch block ignores their failure'
  if (/^(catch|failure|aborted|unstable|unsuccessful|regression|fixed|changed)$/.test(name))
    return `a ${name} block does not run in a healthy build`
  if (/^(if|while)$/.test(name) && isNever(sourceOf(block.head.slice(1)))) return 'this condition never holds'
  if (name === 'else' && previous && isNever(`!${sourceOf(previous.head.slice(1))}`))
    return 'this branch is never taken'
  return undefined
}
