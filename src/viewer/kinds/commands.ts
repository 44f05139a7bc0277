// The kinds of run that record one command, or none.
import { parseJson } from '../../parse.ts'
import { readSnapshotMessage } from '../../run/descriptions.ts'
import { changedTests } from '../../verify/junit/changes.ts'
import { readResults, readTestRunVerdict, TestRunRequestSchema } from '../../verify/junit/recorded.ts'
import type { TestResult } from '../../verify/junit/result.ts'
import { readBuildCommand, readBuildVerdict } from '../../verify/tavo/build-record.ts'
import { quote } from '../../verify/test-commands/call.ts'
import { badge, count, describeExit, notes, section, table } from '../blocks.ts'
import type { Inline } from '../model.ts'
import { streamsOf } from '../record.ts'
import type { KindView } from './kind.ts'

export const snapshotView: KindView = {
  title: ({ objects }, run) => readSnapshotMessage(objects, run) || 'Snapshot',
  headline: () => ({ reasons: ['The project was frozen. Nothing was judged.'] }),
  sections: () => [],
}

export const testRunView: KindView = {
  title: ({ objects }, run) => quote(parseJson(TestRunRequestSchema, objects.read(run.request), 'request.json').argv),

  headline({ objects }, run) {
    const verdict = readTestRunVerdict(objects, run)
    const counts = (['passed', 'failed', 'skipped', 'cancelled'] as const).map(
      (name) => `${count(verdict[name])} ${name}`,
    )
    const reasons = [
      `${describeExit(verdict.exitCode)}: ${counts.join(', ')}.`,
      ...(verdict.reason ? [verdict.reason] : []),
      ...verdict.problems,
      ...verdict.changedInputs.map((path) => `It changed ${path}, so its passes say nothing of the frozen project.`),
    ]
    return { reasons: [...new Set(reasons)] }
  },

  sections: (reader, run) => [
    ...section(
      'Tests',
      table(
        ['Result', 'Test', 'File'],
        failuresFirst(readResults(reader.objects, run)).map((result) => [
          badge(result.status),
          titleOf(result),
          placeOf(result),
        ]),
      ),
    ),
    ...section('Output', ...streamsOf(reader, run, 1)),
  ],

  compare({ objects }, before, after) {
    const rows = changedTests(readResults(objects, before), readResults(objects, after)).map((test) => [
      test.name,
      badge(test.before ?? 'absent'),
      badge(test.after ?? 'absent'),
    ])
    return section('Tests that changed', table(['Test', 'Before', 'After'], rows) || notes('No test result changed.'))
  },
}

export const buildView: KindView = {
  title: ({ objects }, run) => quote(readBuildCommand(objects, run)),

  headline(reader, run) {
    const { exitCode, signal } = readBuildVerdict(reader.objects, run)
    return { reasons: [signal ? `Ended by ${signal}.` : `${describeExit(exitCode)}.`] }
  },

  sections: (reader, run) => [
    ...section(
      'Routes',
      table(
        ['Route', 'Mode', 'Size', 'First load'],
        (readBuildVerdict(reader.objects, run).routes ?? []).map(({ route, mode, size, firstLoadJs }) => [
          { code: route },
          mode,
          { sizeBytes: size },
          { sizeBytes: firstLoadJs },
        ]),
      ),
    ),
    ...section('Output', ...streamsOf(reader, run, 1)),
  ],
}

function failuresFirst(results: TestResult[]): TestResult[] {
  return results.toSorted((a, b) => Number(b.status === 'failed') - Number(a.status === 'failed'))
}

/** Node gives every test the class `test`, which names no place. */
function placeOf({ file, classname }: TestResult): Inline {
  const code = file ?? (classname === 'test' ? '' : classname)
  return code && { code }
}

function titleOf({ file, suites, name }: TestResult): string {
  return [...suites.filter((suite) => suite !== file), name].filter(Boolean).join(' › ')
}
