import * as v from 'valibot'
import { HashSchema, LinkSchema } from '../node.ts'

/** A purge as it is told to other stores. */
export const PurgeNoticeSchema = v.strictObject({
  object: HashSchema,
  who: v.string(),
  time: v.string(),
  reason: v.string(),
})
export type PurgeNotice = v.InferOutput<typeof PurgeNoticeSchema>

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
