import { CID } from 'multiformats/cid'
import { Link } from './link.ts'

export function toCid(link: Link): CID {
  return CID.decode(Buffer.from(link.cidHex, 'hex'))
}

/** Reads a CID in its text form. Returns undefined if `text` is not one of ours. */
export function parseCid(text: string): Link | undefined {
  try {
    return Link.fromCidBytes(CID.parse(text).bytes)
  } catch {
    return undefined
  }
}
