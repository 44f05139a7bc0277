import { type Counts, NO_COUNTS, type Reader } from '../tally.ts'

const FIELDS = { PASS: 'passed', FAIL: 'failed', SKIP: 'skipped' } as const
const MAX_NAMES = 100_000

interface Package {
  counts: Counts
  /** Tests that have started, and whether each has subtests. */
  running: Map<string, boolean>
  /** A failed parent is listed before its failed subtest, which takes its place. */
  lastFailed: string | undefined
  verbose: boolean
}

/** Plain, `-v` and `-json` output. Only tests without subtests are counted. */
export const readGo: Reader = (tally) => {
  const packages = new Map<string, Package>()

  function read(text: string, name: string) {
    if (!/^(=== RUN| *--- [A-Z]{4}: |ok|FAIL|\?|\t|PASS$)/.test(text)) return
    const state = packages.get(name) ?? {
      counts: { ...NO_COUNTS },
      running: new Map(),
      lastFailed: undefined,
      verbose: false,
    }
    if (packages.size < MAX_NAMES) packages.set(name, state)
    const started = /^=== RUN +(\S+)$/.exec(text)?.[1]
    if (started) return start(state, started)
    const result = /^ *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/.exec(text)
    if (result) return finish(state, FIELDS[result[1] as keyof typeof FIELDS], result[2] as string)
    if (/^\? +\t\S+\t\[no test files\]|^\t\S+\t\tcoverage: /.test(text)) return tally.settle({})
    const closing = /^(ok {2}|FAIL)\t\S+[\t ](?:[\d.]+s|\(cached\)|\[\w+ failed\])/.exec(text)?.[1]
    // A package cannot pass while one of its tests is running, so a test printed this line.
    if (!closing || (closing !== 'FAIL' && state.running.size > 0)) return
    const { counts } = state
    counts.cancelled = [...state.running.values()].filter((isParent) => !isParent).length
    if (closing === 'FAIL' && counts.failed === 0) counts.failed = 1
    if (closing !== 'FAIL' && !state.verbose && !text.includes('[no tests to run]')) silentPackages++
    tally.settle(counts)
    packages.delete(name)
  }

  function start(state: Package, test: string) {
    state.verbose = true
    for (let slash = test.indexOf('/'); slash > 0; slash = test.indexOf('/', slash + 1)) {
      if (state.running.has(test.slice(0, slash))) state.running.set(test.slice(0, slash), true)
    }
    if (state.running.size < MAX_NAMES) state.running.set(test, false)
  }

  function finish(state: Package, field: keyof Counts, test: string) {
    const isParent = state.running.get(test)
    state.running.delete(test)
    if (field === 'failed') {
      const related =
        state.lastFailed !== undefined &&
        (test.startsWith(`${state.lastFailed}/`) || state.lastFailed.startsWith(`${test}/`))
      if (!related) state.counts.failed++
      if (!state.lastFailed?.startsWith(`${test}/`)) state.lastFailed = test
    } else if (isParent === false) state.counts[field]++
  }

  let silentPackages = 0
  return {
    line(text) {
      if (!text.startsWith('{"')) return read(text, '')
      const event = parseEvent(text)
      if (typeof event?.Output === 'string') read(event.Output.trimEnd(), String(event.Package))
    },
    end() {
      for (const { counts, running, verbose } of packages.values()) {
        if (counts.failed > 0) tally.settle(counts)
        else if (verbose || running.size > 0) tally.doubt = 'a package has no closing line, so the output is cut short'
      }
      if (silentPackages > 0 && tally.kept.passed + tally.kept.skipped === 0) tally.doubt ??= GO_NEEDS_VERBOSE
    },
  }
}

export const GO_NEEDS_VERBOSE = 'without -v a package prints ok even when every test is skipped'

function parseEvent(text: string): { Output?: unknown; Package?: unknown } | undefined {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
