import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import { shortId } from '../../store/link.ts'
import type { Run } from '../../store/manifest.ts'
import type { Project } from '../../store/project.ts'
import { BuildVerdictSchema } from '../../verify/tavo/build-record.ts'
import type { RunView } from '../run-view.ts'
import { dim, formatSize, oneLine } from '../text.ts'
import { table } from '../text-table.ts'

const RequestSchema = v.object({ args: v.array(v.string()) })

function verdictOf({ store }: Project, { verdict }: Run) {
  return parseJson(BuildVerdictSchema, verdict ? store.objects.read(verdict) : Buffer.alloc(0), 'verdict.json')
}

export default {
  show(project, run) {
    const { args } = parseJson(RequestSchema, project.store.objects.read(run.request), 'request.json')
    const { exitCode, signal, routes } = verdictOf(project, run)
    const rows = routes?.map(({ route, mode, size, firstLoadJs }) => [
      route,
      mode,
      formatSize(size),
      formatSize(firstLoadJs),
    ])
    return [
      `${oneLine(['tavo build', ...args].join(' '))}: ${signal ? `ended by ${signal}` : `exit ${exitCode}`}`,
      rows
        ? table([['route', 'mode', 'size', 'first load'].map(dim), ...rows])
        : 'It wrote no report; --report-json asks for one.',
      `Its output: tea cat ${shortId(run.id)}:attempt-1/stdout.txt`,
    ].join('\n\n')
  },
  compare(project, before, after) {
    const [old, now] = [before, after].map((run) => verdictOf(project, run).routes)
    const sizesOf = (routes: typeof old) => new Map(routes?.map(({ route, size }) => [route, size]))
    const [left, right] = [sizesOf(old), sizesOf(now)]
    const routes = [...new Set(old && now ? [...left.keys(), ...right.keys()] : [])]
      .map((route) => ({ route, before: left.get(route) ?? null, after: right.get(route) ?? null }))
      .filter((each) => each.before !== each.after)
    const show = (size: number | null) => (size === null ? 'none' : `${size} B`)
    return {
      data: { routes },
      text: table(routes.map((each) => [each.route, `${show(each.before)} → ${show(each.after)}`])),
    }
  },
} satisfies RunView
