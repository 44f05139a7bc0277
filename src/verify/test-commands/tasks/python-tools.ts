import { optionValues, quote, resolvePath, type Script, splitOptions, UNKNOWN, wordSet } from '../call.ts'
import { findTaskFile, parseTaskFile, type TaskReader, tableAt, textsOf } from './task-file.ts'

const NOX_VALUED = wordSet(
  '-s -e --session --sessions -f --noxfile -p --python -db --default-venv-backend -k -t --tags',
)
const SESSION = /^@(?:nox\.)?session\b([^@]*?)^def (\w+)\(.*((?:\n+[ \t)].*)*)/gm
const ARGUMENTS = String.raw`((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)`
const SESSION_CALL = new RegExp(String.raw`^[ \t]+\w+\.(run|chdir|cd)\(${ARGUMENTS}\)`, 'gm')

/** A noxfile is a program, so only the `session.run` calls that start a line of a session are seen. */
export const readNox: TaskReader = (call, files) => {
  const parsed = splitOptions(call.argv.slice(1), NOX_VALUED)
  if (optionValues(parsed, '-l', '--list', '--list-sessions', '--install-only').length > 0) return []
  const source = findTaskFile(files, call.cwd, [...optionValues(parsed, '-f', '--noxfile'), 'noxfile.py'])
  if (!source || optionValues(parsed, '-k', '-t', '--tags').length > 0) return 'unread'
  const named = [...optionValues(parsed, '-s', '-e', '--session', '--sessions'), ...parsed.operands]
  const usual = /^nox\.options\.sessions\s*=\s*[[(]([^\])]*)/m.exec(source.text)?.[1]?.match(/[\w.-]+/g)
  const chosen = (named.length > 0 ? named : usual)?.map((name) => name.replace(/-[\d.]+$|\(.*/, ''))
  const word = (argument: string) => {
    if (argument === '*session.posargs') return parsed.rest
    return /^\w+\s*=/.test(argument) ? [] : (/^(["'])(.*)\1$/.exec(argument)?.[2] ?? UNKNOWN)
  }
  return [...source.text.matchAll(SESSION)].flatMap(([, decorator = '', functionName = '', body = '']) => {
    const name = /\bname\s*=\s*["']([^"']+)/.exec(decorator)?.[1] ?? functionName
    if (chosen ? !chosen.includes(name) : /default\s*=\s*False/.test(decorator)) return []
    let { cwd } = call
    return [...body.matchAll(SESSION_CALL)].flatMap(([, method, text = '']): Script[] => {
      const argv = (text.match(/(?:"[^"]*"|'[^']*'|\[[^\]]*\]|\{[^}]*\}|[^,])+/g) ?? []).flatMap((each) =>
        each.trim() ? word(each.trim()) : [],
      )
      if (method !== 'run') cwd = resolvePath(cwd, argv[0] ?? UNKNOWN)
      const optional = /success_codes/.test(text) || /^[ \t]+(except|if)\b/m.test(body)
      return method === 'run' ? [{ text: quote(argv), cwd, env: call.env, file: source.file, optional }] : []
    })
  })
}

/** `hatch test`, and `hatch run` of a script or a command. */
export const readHatch: TaskReader = ({ argv: [, verb, ...args], cwd, env }, files) => {
  if (verb === 'test') {
    const rest = args.filter((word) => !/^(-[acpr]|--(all|cover|parallel|randomize))$/.test(word))
    return [{ text: quote(['pytest', ...rest]), cwd, env }]
  }
  if (verb !== 'run') return 'unread'
  const source = findTaskFile(files, cwd, ['hatch.toml', 'pyproject.toml'])
  const path = source?.file.endsWith('hatch.toml') ? ['envs'] : ['tool', 'hatch', 'envs']
  const environments = tableAt(source && parseTaskFile(source), ...path)
  const [first = '', ...rest] = args.filter((word) => !word.startsWith('+'))
  const [name = '', environment = 'default'] = first.split(':').reverse()
  const scripts = { ...tableAt(environments, 'default', 'scripts'), ...tableAt(environments, environment, 'scripts') }
  if (!Object.hasOwn(scripts, name)) return [{ text: quote([name, ...rest]), cwd, env }]
  return textsOf(scripts[name]).map((line) => {
    const text = line.replace(/^- /, '').replace(/\{args(?::([^}]*))?\}/g, (_, usual = '') => quote(rest) || usual)
    const [start = ''] = text.split(' ')
    const isScript = start !== name && Object.hasOwn(scripts, start)
    return { text: isScript ? `hatch run ${environment}:${text}` : text, cwd, env, optional: line.startsWith('- ') }
  })
}

/** `pixi run` of a task or a command. */
export const readPixi: TaskReader = ({ argv: [, verb, ...args], cwd, env }, files) => {
  if (verb !== 'run' && verb !== 'r') return []
  const source = findTaskFile(files, cwd, ['pixi.toml', 'pyproject.toml'])
  const pixi = tableAt(source && parseTaskFile(source), ...(source?.file.endsWith('pixi.toml') ? [] : ['tool', 'pixi']))
  const [name = '', ...rest] = splitOptions(args, wordSet('-e --environment'), true).operands
  const tables = [pixi, ...Object.values(tableAt(pixi, 'feature'))]
  const task = tables.map((table) => tableAt(table, 'tasks')[name]).find(Boolean) ?? quote([name])
  const { cmd = task, cwd: folder = '.', 'depends-on': needs } = tableAt(task)
  return [
    ...textsOf(needs).map((need) => ({ text: quote(['pixi', 'run', need]), cwd, env })),
    { text: `${textsOf(cmd).join(' ')} ${quote(rest)}`, cwd: resolvePath(cwd, String(folder)), env },
  ]
}
