import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import { readTreeFile } from '../../store/tree.ts'
import type { Judge } from '../../verify/judge.ts'
import { BuildEndingSchema, type BuildVerdict, RouteSizesSchema } from '../../verify/tavo/build-record.ts'

const ReportSchema = v.pipe(v.string(), v.parseJson(), v.object({ routes: RouteSizesSchema }))

/** A build passes if the framework's CLI exited 0, which it does only within its budgets. */
export default {
  rules: 'build/1',
  async judge({ objects, attempts: [attempt] }) {
    const read = (name: string) => attempt && readTreeFile(objects, attempt, name)
    const ending = parseJson(BuildEndingSchema, read('exit.json') ?? Buffer.alloc(0), 'exit.json')
    const report = read('build-report.json')
    const sizes = v.safeParse(ReportSchema, report?.toString())
    return {
      status: ending.exitCode === null ? 'failed' : 'completed',
      outcome: ending.exitCode === 0 ? 'PASS' : 'FAIL',
      verdict: { ...ending, routes: sizes.success ? sizes.output.routes : null },
      outputs: Object.fromEntries(report ? [['build-report.json', report]] : []),
      publishes: [],
    }
  },
} satisfies Judge<BuildVerdict>
