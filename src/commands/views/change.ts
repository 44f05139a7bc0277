import { patchOf } from '../../store/patch.ts'
import { diffTrees } from '../../store/tree-diff.ts'
import { readChangeTargets } from '../../verify/change/request.ts'
import { patchText } from '../patch-text.ts'
import type { RunView } from '../run-view.ts'
import { table } from '../text-table.ts'

export default {
  show({ store: { objects } }, run) {
    const rows = readChangeTargets(objects, run.request).map(({ id, kind, file, isWithheld }) => [
      id,
      kind,
      file,
      isWithheld ? 'withheld' : '',
    ])
    const patches = Array.from(diffTrees(objects, run.input, run.after ?? undefined), (difference) =>
      patchOf(objects, difference),
    )
    return `${table(rows)}\n\n${patchText(patches.join(''))}`
  },
} satisfies RunView
