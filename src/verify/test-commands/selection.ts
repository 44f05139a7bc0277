import { posix } from 'node:path'
import { type Options, splitOptions, wordSet } from './call.ts'
import { NODE_VALUED, type RunnerCall, type RunnerName } from './runners.ts'

/** Options by effect. A trailing `=` marks one that takes a value. */
interface Grammar {
  /** No test runs. */
  idle: string
  /** They change which tests run, or what makes one pass. */
  selecting: string
  /** Others that take a value, which must not be mistaken for a path. */
  valued: string
  /** Failed tests no longer change the exit code. */
  lenient?: string
  /** Options, as `name=value`, that choose tests only with some values. */
  filtering?: RegExp
}

const GRAMMARS: Record<RunnerName, Grammar> = {
  'node-test': {
    idle: '-v',
    selecting: '--test-name-pattern= --test-skip-pattern= --test-only --test-update-snapshots --test-rerun-failures=',
    valued: [...NODE_VALUED].join(' '),
  },
  unittest: {
    idle: '',
    selecting: '-k= -s= --start-directory= -p= --pattern= --tag= --exclude-tag=',
    valued: '-t --top-level-directory --durations --settings --parallel --verbosity',
  },
  pytest: {
    idle: '-V --collect-only --co --collectonly --fixtures --fixtures-per-test --markers --setup-only --setup-plan --cache-show',
    selecting:
      '-k= -m= -c= -o= --override-ini= --ignore= --ignore-glob= --deselect= --lf --last-failed --testmon --snapshot-update',
    valued: `-n -p -r -W --numprocesses --dist --junitxml --junit-xml --cov --cov-report --cov-config --cov-fail-under --tb
      --maxfail --durations --timeout --color --html --basetemp --rootdir --reruns --splits --group --log-level --browser`,
    lenient: '--suppress-tests-failed-exit-code',
  },
  playwright: {
    idle: '--list --ui',
    selecting: `-g= --grep= --grep-invert= --project= -c= --config= --only-changed --last-failed -u --update-snapshots
      --ignore-snapshots --test-list= --test-list-invert=`,
    valued:
      '--reporter --shard -j --workers --retries --timeout --global-timeout --output --repeat-each --trace --max-failures',
  },
  vitest: {
    idle: '-v --clearCache --standalone --mergeReports',
    selecting:
      '-t= --testNamePattern= --project= -c= --config= -r= --root= --dir= --exclude= --changed -u --update --typecheck.only',
    valued: `--reporter --outputFile --shard --pool --maxWorkers --minWorkers --retry --bail --testTimeout --environment --mode
      --coverage.reporter --coverage.provider --outputFile.junit`,
  },
  jest: {
    idle: '-v --listTests --showConfig --clearCache --init',
    selecting: `-t= --testNamePattern= --testPathPattern= --testPathPatterns= --testPathIgnorePatterns= --testMatch= --testRegex=
      -c= --config= --rootDir= --roots= --selectProjects= --ignoreProjects= --projects= -o --onlyChanged -f --onlyFailures
      --changedSince= --lastCommit --findRelatedTests --filter= -u --updateSnapshot`,
    valued:
      '--reporters --shard -w --maxWorkers --outputFile --coverageReporters --coverageDirectory --testTimeout --env --testFailureExitCode',
    lenient: '--testFailureExitCode=0',
  },
  cypress: {
    idle: '',
    selecting: '-s= --spec= -P= --project= -C= --config-file= --component',
    valued:
      '-b --browser -r --reporter -o --reporter-options -k --key --group --ci-build-id -t --tag -e --env -c --config',
    filtering: /^(-c|--config|-e|--env)=.*(specPattern|grep|tags)/i,
  },
  go: {
    idle: '-list= -test.list= -c -n -count=0',
    selecting: '-run= -skip= -short -tags= -exec= -test.run= -test.skip= -test.short',
    valued:
      '-count -timeout -parallel -p -coverprofile -covermode -coverpkg -cpu -shuffle -ldflags -gcflags -mod -vet -bench -o',
  },
  cargo: {
    idle: '--no-run --list',
    selecting:
      '-p= --package= --test= --bin= --example= --bench= --lib --bins --doc --tests --benches --examples --exclude= --skip= --ignored --manifest-path=',
    valued: '-F --features --target --target-dir -j --jobs --color --profile --test-threads --format --message-format',
  },
  dotnet: {
    idle: '-t --list-tests',
    selecting: '--filter= -s= --settings= --project= --solution=',
    valued:
      '-c --configuration -l --logger -v --verbosity -f --framework --collect --results-directory -r --runtime --ignore-exit-code',
    lenient: '--ignore-exit-code',
  },
  phpunit: {
    idle: '--list-tests --list-suites --list-groups --list-test-files --list-tests-xml= --generate-configuration --migrate-configuration',
    selecting:
      '--filter= --exclude-filter= --group= --exclude-group= --testsuite= --exclude-testsuite= -c= --configuration=',
    valued:
      '--log-junit --coverage-clover --coverage-html --coverage-xml --coverage-cobertura --bootstrap -d --order-by',
  },
  mocha: {
    idle: '-V --dry-run --list-reporters --list-interfaces',
    selecting: '-g= --grep= -f= --fgrep= -i --invert --ignore= --exclude= --spec= --config= --recursive',
    valued:
      '-R --reporter -O --reporter-option --reporter-options -r --require -t --timeout -j --jobs --retries -u --ui -s --slow --extension',
    lenient: '--pass-on-failing-test-suite',
  },
  rspec: {
    idle: '-v --dry-run --init',
    selecting:
      '-e= --example= -E= --example-matches= -t= --tag= -P= --pattern= --exclude-pattern= --only-failures -n --next-failure',
    valued: '-f --format -o --out -r --require -I --order --seed --failure-exit-code',
    lenient: '--failure-exit-code=0',
  },
  bun: {
    idle: '',
    selecting: '-t= --test-name-pattern= --only',
    valued: '--timeout --preload --rerun-each --reporter --reporter-outfile --coverage-reporter --coverage-dir --seed',
  },
  maestro: {
    idle: '',
    selecting: '--include-tags= --exclude-tags= --config=',
    valued: '-e --env --format --output --debug-output --test-output-dir --test-suite-name',
  },
  'maven-surefire': {
    idle: '-v -DskipTests -Dmaven.test.skip -Dmaven.test.skip.exec',
    selecting:
      '-Dtest= -Dit.test= -DskipITs -N --non-recursive -Dgroups= -DexcludedGroups= -Dsurefire.excludes= -Dsurefire.includes= -pl= --projects= -f= --file= -P=',
    valued: '-s --settings -T --threads',
    lenient: '-Dmaven.test.failure.ignore -DtestFailureIgnore -fn --fail-never',
  },
}

/** What a runner's arguments mean for proof. */
export interface Selection {
  /** The argument that keeps any test from running, such as `--help`. */
  idle: string | null
  /** The argument that makes it exit 0 when tests fail. */
  lenient: string | null
  /** The arguments that choose tests, sorted. Two calls with equal lists run the same tests. */
  choice: string[]
  /** Such as `1/4`. */
  shard: string | null
}

export function readSelection({ runner, args }: RunnerCall): Selection {
  const grammar = GRAMMARS[runner]
  const named = [...wordSet(`${grammar.idle} ${grammar.selecting}`)].filter((name) => name.endsWith('='))
  const valued = new Set([...named.map((name) => name.slice(0, -1)), ...wordSet(grammar.valued)])
  const { options, operands } = splitArguments(runner, args, valued)
  const spell = ([name, value]: Options['options'][number]) => (value === undefined ? name : `${name}=${value}`)
  const among = (names: string) => {
    const set = wordSet(names)
    return options
      .filter(
        ([name, value]) => set.has(`${name}=`) || set.has(`${name}=${value}`) || (set.has(name) && value !== 'false'),
      )
      .map(spell)
  }
  const paths = operands
    .filter((word) => !isImplied(runner, word))
    .map((word) => posix.normalize(word).replace(/\/$/, ''))
  const listing = runner === 'vitest' && ['list', 'init', 'bench'].includes(operands[0] ?? '') ? operands[0] : undefined
  return {
    idle: among(`-h --help -help --version ${grammar.idle}`)[0] ?? listing ?? null,
    lenient: among(grammar.lenient ?? '')[0] ?? null,
    choice: [
      ...among(grammar.selecting),
      ...options.map(spell).filter((each) => grammar.filtering?.test(each)),
      ...paths,
    ].sort(),
    shard: options.find(([name]) => name === '--shard' || name === '--test-shard')?.[1] ?? null,
  }
}

function splitArguments(runner: RunnerName, args: string[], valued: ReadonlySet<string>): Options {
  const words = args.filter((word) => word !== '--')
  if (runner === 'jest' || runner === 'vitest') {
    // Both also take `--test-name-pattern` for `--testNamePattern`.
    const inCamelCase = (name: string) => name.replace(/(?<=\w)-([a-z])/g, (_, letter) => letter.toUpperCase())
    return splitOptions(
      words.map((word) => word.replace(/^--[\w-]+/, inCamelCase)),
      valued,
    )
  }
  // These two write long options with one dash, so `-fn` is not `-f n`.
  if (runner !== 'go' && runner !== 'maven-surefire') return splitOptions(words, valued)
  const joined: string[] = []
  for (let at = 0; at < words.length; at++) {
    const raw = words[at] as string
    const word = runner === 'go' ? raw.replace(/^--/, '-') : raw.replace(/^-P(?=[^=])/, '-P=')
    if (word === '-D') joined.push(`-D${words[++at]}`)
    else joined.push(valued.has(word) ? `${word}=${words[++at]}` : word)
  }
  return splitOptions(joined, new Set())
}

function isImplied(runner: RunnerName, operand: string): boolean {
  // Maven's operands are goals, and MSBuild's switches may start with a slash.
  if (runner === 'maven-surefire' || (runner === 'dotnet' && /^\/\w+:/.test(operand))) return true
  return runner === 'unittest' && operand === 'discover'
}
