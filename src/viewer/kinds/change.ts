import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import { shortId } from '../../store/link.ts'
import { ReceiptSchema } from '../../verify/change/receipt.ts'
import { readChangeTargets } from '../../verify/change/request.ts'
import { badge, facts, section, table } from '../blocks.ts'
import type { KindView } from './kind.ts'

/** A stored receipt holds a word where the hash of a credential file would be. */
const StoredReceiptSchema = v.object({
  ...ReceiptSchema.entries,
  fileHashes: v.custom<Record<string, string | null>>((value) => typeof value === 'object' && value !== null),
})

export const changeView: KindView = {
  headline({ objects }, run) {
    const files = [...new Set(readChangeTargets(objects, run.request).map(({ file }) => file))]
    return { title: `Change to ${files.length === 1 ? files[0] : `${files.length} files`}` }
  },

  sections(reader, run) {
    const { objects } = reader
    const plan = reader.guarded('Plan', () => {
      const rows = readChangeTargets(objects, run.request).map(({ id, kind, file, expectedSha256, isWithheld }) => [
        id,
        kind,
        { code: file },
        isWithheld ? badge('withheld') : { code: expectedSha256 ?? '' },
      ])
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
