import { patchOf } from '../../store/patch.ts'
import { diffTrees } from '../../store/tree-diff.ts'
import { readChangeRequest } from '../../verify/change/request.ts'
import { patchText } from '../patch-text.ts'
import type { RunView } from '../run-view.ts'
import { table } from '../text-table.ts'

export default {
  show({ store: { objects } }, run) {
    const { plan, targets } = readChangeRequest(objects, run.request)
    const operations = new Map(plan.operations.map((operation) => [operation.id, operation]))
    const rows = targets.map(({ operation: id, file }) => {
      const operation = operations.get(id)
      return [id, operation?.kind ?? '', file, operation && 'withheld' in operation ? 'withheld' : '']
    })
    const patches = Array.from(diffTrees(objects, run.input, run.after ?? undefined), (difference) =>
      patchOf(objects, difference),
    )
    return `${table(rows)}\n\n${patchText(patches.join(''))}`
  },
} satisfies RunView
