import { type Call, programName, splitOptions, wordSet } from './call.ts'

export type RunnerName =
  | 'node-test'
  | 'unittest'
  | 'pytest'
  | 'playwright'
  | 'vitest'
  | 'jest'
  | 'cypress'
  | 'go'
  | 'cargo'
  | 'dotnet'
  | 'phpunit'
  | 'mocha'
  | 'rspec'
  | 'maven-surefire'
  | 'bun'
  | 'maestro'

export interface RunnerCall {
  runner: RunnerName
  /** Its arguments after the subcommand, with those it takes from the environment. */
  args: string[]
}

export const NODE_VALUED = wordSet(`-r --require --import --loader --experimental-loader -C --conditions --env-file
  --tsconfig -e --eval -p --print --test-reporter --test-reporter-destination --test-name-pattern --test-skip-pattern
  --test-concurrency --test-timeout --test-shard --test-isolation --test-coverage-include --test-coverage-exclude
  --test-global-setup --disable-warning --run`)
const MAVEN_PHASES = wordSet('test package integration-test verify install deploy surefire:test failsafe:verify')
const DIRECT: Record<string, RunnerName> = {
  pytest: 'pytest',
  'py.test': 'pytest',
  'pytest-3': 'pytest',
  unittest: 'unittest',
  jest: 'jest',
  mocha: 'mocha',
  _mocha: 'mocha',
  'ts-mocha': 'mocha',
  rspec: 'rspec',
  phpunit: 'phpunit',
  'simple-phpunit': 'phpunit',
}
const BY_SUBCOMMAND: Record<string, RunnerName> = {
  'playwright test': 'playwright',
  'cypress run': 'cypress',
  'bun test': 'bun',
  'maestro test': 'maestro',
  'go test': 'go',
  'cargo test': 'cargo',
  'cargo t': 'cargo',
  'dotnet test': 'dotnet',
  'react-scripts test': 'jest',
  'craco test': 'jest',
  'manage.py test': 'unittest',
  'django test': 'unittest',
  'django-admin test': 'unittest',
}
const ARGUMENT_VARIABLES: Partial<Record<RunnerName, string>> = {
  pytest: 'PYTEST_ADDOPTS',
  go: 'GOFLAGS',
  'maven-surefire': 'MAVEN_ARGS',
  rspec: 'SPEC_OPTS',
  mocha: 'MOCHA_OPTIONS',
}

/** The test runner that a call starts, once wrappers are removed. */
export function identifyRunner({ argv, env }: Call): RunnerCall | undefined {
  const found = byName(programName(argv[0] ?? ''), argv.slice(1))
  if (!found) return undefined
  const inherited =
    found.runner === 'node-test'
      ? [...wordSet(env.NODE_OPTIONS ?? '')].filter((word) => word.startsWith('--test-'))
      : (env[ARGUMENT_VARIABLES[found.runner] ?? ''] ?? '').split(/\s+/).filter(Boolean)
  return { runner: found.runner, args: [...inherited, ...found.args] }
}

function byName(name: string, args: string[]): RunnerCall | undefined {
  if (Object.hasOwn(DIRECT, name)) return { runner: DIRECT[name] as RunnerName, args }
  if (name === 'vitest') return { runner: 'vitest', args: args[0] === 'run' ? args.slice(1) : args }
  if (['node', 'nodejs', 'tsx'].includes(name)) {
    const testing = splitOptions(args, NODE_VALUED, true).options.some(([option]) => option === '--test')
    return testing ? { runner: 'node-test', args: args.filter((word) => word !== '--test') } : undefined
  }
  if (name === 'mvn' || name === 'mvnw') {
    const rest = args.filter((word) => !MAVEN_PHASES.has(word))
    return rest.length < args.length ? { runner: 'maven-surefire', args: rest } : undefined
  }
  const at = name === 'cargo' ? args.findIndex((word) => !/^[+-]/.test(word)) : 0
  const runner = BY_SUBCOMMAND[`${name} ${args[at]}`]
  return runner && { runner, args: args.slice(at + 1) }
}
