import type { KeyObject } from 'node:crypto'
import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import { type Hash, type Link, sha256, shortId } from '../link.ts'
import { HashSchema, LinkSchema } from '../node.ts'
import { type ObjectReader, putNode } from '../objects.ts'
import type { State } from '../state.ts'
import type { Store } from '../store.ts'
import { transact } from '../transaction.ts'
import { type DsseEnvelope, DsseEnvelopeSchema } from './dsse.ts'
import { publicBytesOf } from './keys.ts'

/** `publicKey` lets anyone check that the signature is whole. It is never a ground for trust. */
const AttestationSchema = v.strictObject({
  type: v.literal('attestation'),
  run: HashSchema,
  publicKey: v.instance(Uint8Array),
  envelope: LinkSchema,
})

export interface Attestation {
  link: Link
  run: Hash
  publicKey: Uint8Array
  envelope: DsseEnvelope
}

export function readAttestation(objects: ObjectReader, link: Link): Attestation {
  const { run, publicKey, envelope } = objects.readNode(AttestationSchema, link)
  return { link, run, publicKey, envelope: parseJson(DsseEnvelopeSchema, objects.read(envelope), 'An attestation') }
}

export function attestationRef({ run, publicKey }: Pick<Attestation, 'run' | 'publicKey'>): string {
  return `:attestations/${run}/${sha256(publicKey)}`
}

export function attestationsOf(state: State, run: Hash): Link[] {
  return Array.from(state.refs.entries(`:attestations/${run}/`), ([, link]) => link)
}

/** Keeps a signature beside its run. A key has one for each run. */
export async function keepAttestation(store: Store, run: Hash, key: KeyObject, envelope: DsseEnvelope): Promise<void> {
  const publicKey = publicBytesOf(key)
  await transact(store, (transaction) =>
    transaction.commit('attest', (state, draft) => {
      draft.subject = shortId(run)
      const node = { type: 'attestation', run, publicKey, envelope: transaction.put(JSON.stringify(envelope)) }
      state.refs.set(attestationRef({ run, publicKey }), putNode(transaction, node))
    }),
  )
}
