import {
  assignmentsIn,
  optionValues,
  quote,
  resolvePath,
  type Script,
  splitOptions,
  UNKNOWN,
  wordSet,
} from '../call.ts'
import { findTaskFile, listOf, parseTaskFile, type Table, type TaskReader, tableAt } from './task-file.ts'

const VALUED = wordSet('-d --dir -t --taskfile -o --output -C --concurrency')
const IDLE = ['-n', '--dry', '-l', '--list', '-a', '--list-all', '--status', '--summary']
const NAMES = ['Taskfile', 'taskfile', 'Taskfile.dist'].flatMap((name) => [`${name}.yml`, `${name}.yaml`])

/** The commands of the tasks that Task runs, after those that they depend on. */
export const readTaskfile: TaskReader = (call, files) => {
  const parsed = splitOptions(call.argv.slice(1), VALUED)
  if (optionValues(parsed, ...IDLE).length > 0) return []
  const root = resolvePath(call.cwd, optionValues(parsed, '-d', '--dir')[0] ?? '.')
  const source = findTaskFile(files, root, [...optionValues(parsed, '-t', '--taskfile'), ...NAMES])
  if (!source) return 'unread'
  const document = parseTaskFile(source)
  const given = assignmentsIn(parsed.operands)
  const done = new Set<string>()

  function run(name: string): Script[] {
    if (done.has(name)) return []
    done.add(name)
    const value = tableAt(document, 'tasks')[name] ?? UNKNOWN
    const task = tableAt(value)
    const variables: Table = {
      ...tableAt(document, 'vars'),
      ...given,
      ...tableAt(task, 'vars'),
      CLI_ARGS: quote(parsed.rest),
    }
    const fill = (text: string) =>
      text.replace(/\{\{(.*?)\}\}/g, (_, key) => {
        const known = variables[key.trim().slice(1)]
        return typeof known === 'string' && !known.includes('{{') ? known : UNKNOWN
      })
    const cwd = resolvePath(root, fill(String(task.dir ?? '.')))
    const needed = listOf(task.deps).flatMap((need) => run(String(tableAt(need).task ?? need)))
    const own = listOf(task === value ? (task.cmds ?? task.cmd) : value).flatMap((entry): Script[] => {
      const { cmd = entry, task: other, ignore_error: isIgnored } = tableAt(entry)
      const optional = Boolean(isIgnored || task.ignore_error)
      if (typeof other === 'string') return run(other).map((each) => ({ ...each, optional: optional || each.optional }))
      const text = typeof cmd === 'string' ? fill(cmd) : UNKNOWN
      return [{ text, cwd, env: call.env, file: source?.file, errexit: true, optional }]
    })
    return [...needed, ...own]
  }

  const names = parsed.operands.filter((word) => !word.includes('='))
  return (names.length > 0 ? names : ['default']).flatMap(run)
}
