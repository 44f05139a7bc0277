import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import { shortId } from '../../store/link.ts'
import { ReceiptSchema } from '../../verify/change/receipt.ts'
import { readChangeRequest } from '../../verify/change/request.ts'
import { badge, facts, section, table } from '../blocks.ts'
import type { KindView } from './kind.ts'

/** A stored receipt holds a word where the hash of a credential file would be. */
const StoredReceiptSchema = v.object({
  ...ReceiptSchema.entries,
  fileHashes: v.custom<Record<string, string | null>>((value) => typeof value === 'object' && value !== null),
})

export const changeView: KindView = {
  headline({ objects }, run) {
    const files = [...new Set(readChangeRequest(objects, run.request).targets.map(({ file }) => file))]
    return { title: `Change to ${files.length === 1 ? files[0] : `${files.length} files`}` }
  },

  sections(reader, run) {
    const { objects } = reader
    const plan = reader.guarded('Plan', () => {
      const { plan, targets } = readChangeRequest(objects, run.request)
      const operations = new Map(plan.operations.map((operation) => [operation.id, operation]))
      const rows = targets.map(({ operation: id, file }) => {
        const operation = operations.get(id)
        const expected = operation && 'expectedSha256' in operation ? operation.expectedSha256 : undefined
        const isWithheld = operation !== undefined && 'withheld' in operation
        return [id, operation?.kind ?? '', { code: file }, isWithheld ? badge('withheld') : { code: expected ?? '' }]
      })
      return section('Plan', table(['Operation', 'Kind', 'File', 'Expected SHA-256'], rows))
    })
    const receipt = reader.guarded('Receipt', () => {
      if (!run.verdict) return []
      const stored = parseJson(StoredReceiptSchema, objects.read(run.verdict), 'verdict.json')
      return section(
        'Receipt',
        facts({ Transaction: badge(stored.transaction), 'Verify with': { code: stored.verificationCommand } }),
        table(
          ['File', 'SHA-256 afterwards'],
          Object.entries(stored.fileHashes).map(([file, hash]) => [
            { code: file },
            { code: String(hash ?? 'deleted') },
          ]),
        ),
      )
    })
    const patch = reader.patches('Patch', run.input, run.after ?? run.input, `tea diff ${shortId(run.id)}`)
    return [...plan, ...receipt, ...patch]
  },
}
