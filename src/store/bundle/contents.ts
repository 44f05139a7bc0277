import * as v from 'valibot'
import { LinkSchema } from '../node.ts'
import { PurgeNoticeSchema } from '../upkeep/tombstones.ts'

/** A bundle's last root. The roots before it are its `runs`. Every block of the file is strongly linked from here. */
export const BundleContentsSchema = v.strictObject({
  type: v.literal('bundle'),
  version: v.literal(1),
  runs: v.pipe(v.array(LinkSchema), v.nonEmpty()),
  attestations: v.array(LinkSchema),
  /** The files that are linked but left out. */
  purged: v.array(PurgeNoticeSchema),
})
export type BundleContents = v.InferOutput<typeof BundleContentsSchema>
