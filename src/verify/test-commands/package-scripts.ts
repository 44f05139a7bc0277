import picomatch from 'picomatch'
import {
  type Call,
  type Expansion,
  type Options,
  optionValues,
  programName,
  quote,
  resolvePath,
  type Script,
  splitOptions,
  wordSet,
} from './call.ts'
import type { ProjectFiles } from './files.ts'
import { filterPackages, listWorkspaces, nearestPackage, type Package, readPackage } from './packages.ts'

const VALUED =
  '--prefix -C --dir --cwd --filter -F --workspace --loglevel --reporter --workspace-concurrency --package --registry --script-shell'
const NPM_VALUED = wordSet(`${VALUED} -w`)
const OTHER_VALUED = wordSet(`${VALUED} --include --exclude --from -j --jobs`)
const TASK_VALUED = wordSet('--filter -F --scope --ignore --concurrency --cache-dir --log-order --output-logs')
const RUN_VERBS = wordSet('run run-script rum urn')
const NPM_SHORTCUTS: Record<string, string> = {
  test: 'test',
  t: 'test',
  tst: 'test',
  it: 'test',
  cit: 'test',
  'install-test': 'test',
  'install-ci-test': 'test',
  start: 'start',
}
const OWN_COMMANDS = wordSet(
  'install i ci add remove update up upgrade audit publish pack config cache store link init why list ls info set version',
)

/** What npm, pnpm, Yarn, Bun, `node --run` or a script runner built on them runs. Undefined for any other program. */
export function expandPackageCommand(call: Call, files: ProjectFiles | undefined): Expansion | undefined {
  const name = programName(call.argv[0] ?? '')
  const args = call.argv.slice(1)
  if (['npm', 'pnpm', 'yarn', 'bun'].includes(name)) return expandManager(name, args, call, files)
  if (name === 'node' && /^--run(=|$)/.test(args[0] ?? '')) {
    const parsed = splitOptions(args, wordSet('--run'))
    const manifest = files && nearestPackage(files, call.cwd)
    return manifest ? scriptsOf(manifest, optionValues(parsed, '--run')[0] ?? '', parsed.rest, call, false) : 'opaque'
  }
  if (!['turbo', 'lerna', 'run-s', 'run-p', 'npm-run-all', 'composer'].includes(name)) return undefined
  const parsed = splitOptions(args, TASK_VALUED)
  const tasks = parsed.operands.filter((word, at) => at > 0 || !RUN_VERBS.has(word))
  if (OWN_COMMANDS.has(tasks[0] ?? 'install') || optionValues(parsed, '--dry', '--dry-run', '--help').length > 0)
    return []
  if (!files) return 'opaque'
  if (name === 'composer')
    return composerScripts(readPackage(files, call.cwd, 'composer.json'), tasks[0] ?? '', parsed.rest, call)
  if (name === 'turbo' || name === 'lerna') {
    if (picksByChange(parsed.options)) return 'unread'
    const ignored = optionValues(parsed, '--ignore').map((each) => `!${each}`)
    const filters = [...optionValues(parsed, '--filter', '-F', '--scope'), ...ignored]
    const packages = filterPackages(listWorkspaces(files, call.cwd), filters, call.cwd)
    return packages.flatMap((item) => tasks.flatMap((task) => scriptsOf(item, task, parsed.rest, call)))
  }
  const manifest = nearestPackage(files, call.cwd)
  if (!manifest) return []
  const names = Object.keys(manifest.scripts)
  return tasks
    .flatMap((task) =>
      names.filter((script) => picomatch.isMatch(script.replaceAll(':', '/'), task.replaceAll(':', '/') || '/')),
    )
    .flatMap((script) => scriptsOf(manifest, script, [], call))
    .map((script) => ({ ...script, optional: optionValues(parsed, '-r', '--race').length > 0 }))
}

/** Whether only packages that changed since some commit are run, which may be none. */
function picksByChange(options: Options['options']): boolean {
  return options.some(
    ([name, value = '']) => /^--(affected|since)$/.test(name) || (/^(--filter|-F)$/.test(name) && /\[.*\]/.test(value)),
  )
}

function expandManager(manager: string, args: string[], call: Call, files: ProjectFiles | undefined): Expansion {
  const { options, operands, rest } = manager === 'npm' ? splitOptions(args, NPM_VALUED) : splitManagerArguments(args)
  const has = (...names: string[]) => optionValues({ options }, ...names).some((value) => value !== 'false')
  const [verb = 'install'] = operands
  if (has('--help', '-h', '--version', '-v', '--dry-run') || OWN_COMMANDS.has(verb)) return []
  // `bun test` is Bun's own runner, whatever the package's test script says.
  if (manager === 'bun' && verb === 'test') return 'opaque'
  const cwd = resolvePath(call.cwd, optionValues({ options }, '--prefix', '-C', '--dir', '--cwd').at(-1) ?? '.')
  const isExec = ['exec', 'x', 'dlx'].includes(verb)
  const isRun = RUN_VERBS.has(verb)
  const script = isRun ? operands[1] : verb === 't' || manager === 'npm' ? NPM_SHORTCUTS[verb] : verb
  const extra = [...operands.slice(isRun ? 2 : 1), ...rest]
  const filters = optionValues(
    { options },
    '--filter',
    '-F',
    '--workspace',
    '--include',
    ...(manager === 'npm' ? ['-w'] : []),
  )
  filters.push(...optionValues({ options }, '--exclude').map((name) => `!${name}`))
  const many = filters.length > 0 || has('-r', '--recursive', '--workspaces', '--ws') || args.includes('-ws')
  if (isExec && !many)
    return [{ text: quote(['npx', ...extra]), cwd: manager === 'npm' ? call.cwd : cwd, env: call.env }]
  if (!isExec && script === undefined) return []
  if (!files) {
    const isBinary = manager !== 'npm' && /^(jest|vitest|mocha|playwright|cypress)$/.test(script ?? '')
    return isBinary ? [{ text: quote([script ?? '', ...extra]), cwd, env: call.env }] : 'opaque'
  }
  if (picksByChange(options)) return 'unread'
  const own = nearestPackage(files, cwd)
  const packages = many
    ? filterPackages(
        listWorkspaces(files, cwd),
        filters.filter((name) => name !== '-s'),
        cwd,
      )
    : []
  if (own && (!many || has('--include-workspace-root'))) packages.unshift(own)
  const shell = optionValues({ options }, '--script-shell')[0] ?? call.env.npm_config_script_shell ?? 'sh'
  if (!/^(ba|da|z)?sh$/.test(programName(shell))) return []
  return packages.flatMap((item) => {
    if (isExec) return [{ text: quote(extra), cwd: item.cwd, env: call.env }]
    const scripts = scriptsOf(item, script ?? '', extra, call, !has('--ignore-scripts'))
    if (scripts.length > 0 || manager === 'npm' || many || script === 'test') return scripts
    return [{ text: quote([script ?? '', ...extra]), cwd: item.cwd, env: call.env }]
  })
}

/** pnpm, Yarn and Bun take their own options only before the script's name, and pass on all that follows it. */
function splitManagerArguments(args: string[]): Options {
  const { options, operands } = splitOptions(args, OTHER_VALUED, true)
  const [verb = '', next = ''] = operands
  const again = (skip: number, ...added: Options['options']): Options => {
    const inner = splitManagerArguments(operands.slice(skip))
    return { ...inner, options: [...options, ...added, ...inner.options] }
  }
  if (verb === 'workspace') return again(2, ['--workspace', next])
  if (verb === 'workspaces') return again(next === 'foreach' ? 2 : 1, ['--workspaces', undefined])
  if (verb === 'recursive') return again(1, ['-r', undefined])
  if (!RUN_VERBS.has(verb)) return { options, operands: operands.filter((word) => word !== '--'), rest: [] }
  const inner = splitOptions(operands.slice(1), OTHER_VALUED, true)
  return {
    options: [...options, ...inner.options],
    operands: [verb, ...inner.operands.filter((word) => word !== '--')],
    rest: [],
  }
}

function scriptsOf(manifest: Package, name: string, extra: string[], call: Call, hooks = true): Script[] {
  if (typeof manifest.scripts[name] !== 'string') return []
  return (hooks ? [`pre${name}`, name, `post${name}`] : [name]).flatMap((key) => {
    const body = manifest.scripts[key]
    if (typeof body !== 'string') return []
    const text = key === name && extra.length > 0 ? `${body} ${quote(extra)}` : body
    return [{ text, cwd: manifest.cwd, env: call.env, file: manifest.file }]
  })
}

function composerScripts(manifest: Package | undefined, name: string, extra: string[], call: Call): Script[] {
  return [manifest?.scripts[name]].flat().flatMap((line) => {
    if (typeof line !== 'string') return []
    const text = `${line.replace(/^@(?=php |composer )/, '').replace(/^@/, 'composer ')} ${quote(extra)}`
    return [{ text, cwd: call.cwd, env: call.env, file: manifest?.file }]
  })
}
