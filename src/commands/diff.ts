import { requestChanges } from '../run/request-changes.ts'
import { shortId } from '../store/link.ts'
import type { Run } from '../store/manifest.ts'
import { patchOf } from '../store/patch.ts'
import { parentOf, resolveRev } from '../store/revs.ts'
import { diffTrees } from '../store/tree-diff.ts'
import { patchText } from './patch-text.ts'
import { loadView } from './run-view.ts'
import { storeCommand } from './store-command.ts'
import { bold, cyan, indent, plural, verdictWord } from './text.ts'
import { table } from './text-table.ts'

export default storeCommand({
  usage: '[a] [b]',
  about: [
    'With one REV, it shows what that run changed: in the project, or since the previous run of its scope.',
    'With none, it shows that of `latest`.',
  ],
  options: { stat: { help: 'List the changed files without their patches' } },
  examples: ['diff latest~1 latest', 'diff v1.0 published/trace/epic-4 --stat'],
  async run({ flags, positionals, openProject }) {
    // No REV holds two dots in a row, so Git's `A..B` can mean only one thing.
    const [a = 'latest', b] = positionals.length === 1 ? (positionals[0]?.split(/\.{2,}(.+)/s, 2) ?? []) : positionals
    const project = await openProject()
    const { objects } = project.store
    const after = await resolveRev(project, b ?? a)
    const isOwnChange = b === undefined && after.after !== null
    const before = isOwnChange ? after : b === undefined ? parentOf(project, after) : await resolveRev(project, a)

    const isComparable = !isOwnChange && before.kind === after.kind && before.rules !== null && after.rules !== null
    const comparison = isComparable ? await (await loadView(after.kind)).compare?.(project, before, after) : undefined
    const [from, to] = [isOwnChange ? before.input : (before.after ?? before.input), after.after ?? after.input]
    const files = Array.from(diffTrees(objects, from, to), (difference) => {
      const { path, change } = difference
      return { path, change, ...(!flags.stat && { patch: patchOf(objects, difference) }) }
    })
    const request = requestChanges(objects, before, after)
    const side = ({ id, kind, key, status, outcome }: Run) => ({ id, kind, key, status, outcome })
    const word = (run: Run) => verdictWord(run.outcome ?? run.status)
    const section = (title: string, rows: string[][]) => rows.length > 0 && `${bold(title)}\n${indent(table(rows))}`
    const shown = (value: unknown) => JSON.stringify(value) ?? 'unset'
    return {
      data: { before: side(before), after: side(after), criteria: [], ...comparison?.data, request, files },
      text: () =>
        [
          comparison?.text ||
            (!isOwnChange && `${cyan(shortId(before.id))} ${word(before)} → ${cyan(shortId(after.id))} ${word(after)}`),
          section(
            'Request',
            request.map((each) => [each.field, `${shown(each.before)} → ${shown(each.after)}`]),
          ),
          section(
            `${plural(files.length, 'file')} changed`,
            files.map(({ path, change }) => [change, path]),
          ) || 'No file changed.',
          ...files.map(({ patch }) => patch && patchText(patch)),
        ]
          .filter(Boolean)
          .join('\n\n'),
    }
  },
})
