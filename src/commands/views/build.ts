import { shortId } from '../../store/link.ts'
import { readBuildCommand, readBuildVerdict } from '../../verify/tavo/build-record.ts'
import { quote } from '../../verify/test-commands/call.ts'
import type { RunView } from '../run-view.ts'
import { dim, formatSize, oneLine } from '../text.ts'
import { table } from '../text-table.ts'

export default {
  show({ store: { objects } }, run) {
    const { exitCode, signal, routes } = readBuildVerdict(objects, run)
    const rows = routes?.map(({ route, mode, size, firstLoadJs }) => [
      route,
      mode,
      formatSize(size),
      formatSize(firstLoadJs),
    ])
    return [
      `${oneLine(quote(readBuildCommand(objects, run)))}: ${signal ? `ended by ${signal}` : `exit ${exitCode}`}`,
      rows
        ? table([['route', 'mode', 'size', 'first load'].map(dim), ...rows])
        : 'It wrote no report; --report-json asks for one.',
      `Its output: tea cat ${shortId(run.id)}:attempt-1/stdout.txt`,
    ].join('\n\n')
  },
  compare({ store: { objects } }, before, after) {
    const [old, now] = [before, after].map((run) => readBuildVerdict(objects, run).routes)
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
