import { posix } from 'node:path'
import { optionValues, projectPath, quote, resolvePath, type Script, splitOptions, UNKNOWN, wordSet } from '../call.ts'
import type { ProjectFiles } from '../files.ts'
import { findTaskFile, listOf, parseTaskFile, type TaskReader, tableAt } from './task-file.ts'

const VALUED = wordSet('-t --target --targets -p --projects -c --configuration --exclude --output-style --base --head')
/** Nx hands any other option on to the task. */
const OWN =
  wordSet(`${[...VALUED].join(' ')} --all --parallel --verbose --skip-nx-cache --skipNxCache --nx-bail --nxBail
  --batch --no-cloud --tui --outputStyle --skip-remote-cache --skip-sync`)
const MAX_DEPTH = 3
/** The runner behind an executor, and behind the `test` target that a plugin infers from a settings file. */
const EXECUTORS = [
  { command: 'jest', executor: /\/jest:jest$/, settings: /^jest\.config\./ },
  { command: 'vitest run', executor: /\/vite(st)?:test$/, settings: /^vite(st)?\.config\./ },
  { command: 'playwright test', executor: /\/playwright:playwright$/ },
  { command: 'cypress run', executor: /\/cypress:cypress$/ },
]

/** The targets that Nx runs. `nx affected` may run none, and so is not read. */
export const readNx: TaskReader = ({ argv, cwd, env }, files) => {
  const parsed = splitOptions(argv.slice(1), VALUED)
  const [verb = '', operand] = parsed.operands
  if (verb.startsWith('affected') || optionValues(parsed, '--exclude', '--graph').length > 0) return 'unread'
  const values = (...names: string[]) => optionValues(parsed, ...names).flatMap((list) => list.split(','))
  const [project, target = ''] = verb === 'run' ? (operand ?? '').split(':') : [operand, verb]
  const targets =
    verb === 'run-many' ? [...values('-t', '--target', '--targets'), ...parsed.operands.slice(1)] : [target]
  const names = verb === 'run-many' ? values('-p', '--projects') : listOf(project)
  const isInferring = /\/(jest|vite|vitest)\b/.test(findTaskFile(files, cwd, ['nx.json'])?.text ?? '')
  const scripts = [...projectFolders(files, cwd, MAX_DEPTH)].flatMap((folder) => {
    const [manifest = {}, own = {}] = ['package.json', 'project.json'].map((name) => {
      const source = findTaskFile(files, folder, [name])
      return source && parseTaskFile(source)
    })
    const isChosen = names.length > 0 ? names.includes(own.name ?? manifest.name ?? posix.basename(folder)) : true
    if (!isChosen || (folder === cwd && !own.name && !manifest.nx)) return []
    const entries = files.list(projectPath(folder) ?? '') ?? []
    return targets.flatMap((name): Script[] => {
      const declared = tableAt(own, 'targets', name)
      const options = tableAt(declared, 'options')
      const commands = listOf(declared.command ?? options.command ?? options.commands)
      const place = resolvePath(
        cwd,
        String(options.cwd ?? '.').replace('{projectRoot}', () => folder),
      )
      if (commands.length > 0)
        return commands.map((each) => ({ text: String(tableAt(each).command ?? each), cwd: place, env }))
      if (!declared.executor && tableAt(manifest, 'scripts')[name])
        return [{ text: quote(['npm', 'run', name, '--']), cwd: folder, env }]
      const known = EXECUTORS.find(({ executor, settings }) =>
        declared.executor
          ? executor.test(String(declared.executor))
          : isInferring && name === 'test' && entries.some((entry) => settings?.test(entry)),
      )
      return known || declared.executor ? [{ text: known?.command ?? UNKNOWN, cwd: folder, env }] : []
    })
  })
  const forwarded = parsed.options
    .filter(([name]) => !OWN.has(name))
    .map(([name, value]) => (value === undefined ? name : `${name}=${value}`))
  const added = quote([...forwarded, ...(verb === 'run-many' ? [] : parsed.operands.slice(2)), ...parsed.rest])
  return scripts.length > 0 ? scripts.map((each) => ({ ...each, text: `${each.text} ${added}`.trimEnd() })) : 'unread'
}

function* projectFolders(files: ProjectFiles, folder: string, left: number): Generator<string> {
  const names = files.list(projectPath(folder) ?? UNKNOWN) ?? []
  if (names.includes('project.json') || names.includes('package.json')) yield folder
  for (const name of left > 0 ? names : []) {
    if (name !== 'node_modules' && !name.startsWith('.')) yield* projectFolders(files, `${folder}/${name}`, left - 1)
  }
}
