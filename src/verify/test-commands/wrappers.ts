import { type Call, optionValues, programName, resolvePath, splitOptions, wordSet } from './call.ts'
import { NODE_VALUED } from './runners.ts'

/** Programs that start the command after their own options, and exit as it did: their options that take a value. */
const WRAPPERS = new Map(
  Object.entries({
    env: '-u --unset -C --chdir',
    'cross-env': '',
    npx: '-p --package --prefix',
    pnpx: '--package',
    bunx: '-p --package',
    corepack: '',
    sudo: '-u -g',
    nice: '-n',
    nohup: '',
    time: '-f -o',
    timeout: '-s -k --signal --kill-after',
    stdbuf: '-i -o -e',
    'xvfb-run': '-n -s -e -f -w --server-args --server-num',
    dotenv: '-e -c -v -f',
    'dotenvx run': '-f -e --env-file',
    'env-cmd': '-f -e --file',
    c8: '-r --reporter -o --reports-dir -x --exclude -n --include --lines --branches --functions --statements -c --config',
    nyc: '-r --reporter --report-dir -x --exclude -n --include --lines --branches --functions --statements --require',
    uvx: '--with --from -p --python',
    'uv run': `--with --with-requirements --with-editable -p --python --group --only-group --no-group --extra --package
      --project --directory --env-file`,
    'poetry run': '-C --directory -P --project',
    'pipenv run': '',
    'pdm run': '-p --project',
    'rye run': '',
    'pipx run': '--spec',
    'conda run': '-n --name -p --prefix --cwd',
    'micromamba run': '-n --name -p --prefix --cwd',
    'coverage run': '--source --rcfile --include --omit --data-file --context --concurrency',
    'bundle exec': '',
    'composer exec': '',
    php: '-d -c',
  }).map(([name, valued]) => [name, wordSet(valued)]),
)
const PYTHON_VALUED = wordSet('-W -X -c')
const BIN_FILE =
  /(?:^|\/)node_modules\/(?:\.bin\/([^/]+)|(?:@playwright\/test|(jest|mocha|vitest|playwright|cypress))\/.+)$/

/** The call that a wrapper such as `npx`, `env` or `python -m` makes, or undefined if this is no wrapper. */
export function unwrap(call: Call): Call | undefined {
  const name = programName(call.argv[0] ?? '')
  const args = call.argv.slice(1)
  if (/^(python[\d.]*|py|pypy[\d.]*)$/.test(name)) return unwrapPython(call, args)
  if (name === 'node') {
    const { operands, options } = splitOptions(args, NODE_VALUED, true)
    const bin = BIN_FILE.exec(operands[0] ?? '')
    if (!bin || options.some(([option]) => option === '--test')) return undefined
    return { ...call, argv: [bin[1] ?? bin[2] ?? 'playwright', ...operands.slice(1)] }
  }
  if (name === 'go' && args[0] === '-C')
    return { ...call, cwd: resolvePath(call.cwd, args[1] ?? ''), argv: ['go', ...args.slice(2)] }
  if (name === 'go' && args[1] === '-C')
    return { ...call, argv: ['go', ...args.slice(1, 3), args[0] ?? '', ...args.slice(3)] }

  const verb = args.find((word) => word === 'run' || word === 'exec')
  const valued = WRAPPERS.get(name) ?? WRAPPERS.get(`${name} ${verb}`)
  if (!valued) return undefined
  const own = splitOptions(args, valued, true)
  if (!WRAPPERS.has(name)) {
    if (own.operands[0] !== verb) return undefined
    const after = splitOptions(own.operands.slice(1), valued, true)
    own.options.push(...after.options)
    own.operands = after.operands
  }
  if (optionValues(own, '--help', '--version', '-h').length > 0) return undefined
  const argv = own.operands.slice(name === 'timeout' ? 1 : 0)
  const env = { ...call.env }
  while (/^\w+=/.test(argv[0] ?? '')) {
    const [variable = '', ...value] = (argv.shift() as string).split('=')
    env[variable] = value.join('=')
  }
  if (argv[0] === undefined) return undefined
  argv[0] = argv[0].replace(/(?<=^[\w-]+)@[^/]+$/, '').replace(/^@playwright\/test(@.+)?$/, 'playwright')
  const folder = optionValues(own, '-C', '--chdir', '--directory', '--cwd').at(-1) ?? '.'
  return { argv, env, cwd: resolvePath(call.cwd, folder) }
}

function unwrapPython(call: Call, args: string[]): Call | undefined {
  const parsed = splitOptions(
    args.map((word) => word.replace(/^-m(?=\w)/, '')),
    PYTHON_VALUED,
    true,
  )
  if (optionValues(parsed, '-c', '-V', '--version', '-h').length > 0) return undefined
  const isModule = args.slice(0, args.length - parsed.operands.length + 1).some((word) => word.startsWith('-m'))
  return isModule || parsed.operands[0]?.endsWith('manage.py') ? { ...call, argv: parsed.operands } : undefined
}
