import { type KeyObject, sign, verify } from 'node:crypto'
import * as v from 'valibot'
import { keyIdOf } from './keys.ts'

const PAYLOAD_TYPE = 'application/vnd.in-toto+json'
export const STATEMENT_TYPE = 'https://in-toto.io/Statement/v1'

export const DsseEnvelopeSchema = v.object({
  payload: v.string(),
  payloadType: v.literal(PAYLOAD_TYPE),
  signatures: v.array(v.object({ sig: v.string(), keyid: v.optional(v.string()) })),
})
export type DsseEnvelope = v.InferOutput<typeof DsseEnvelopeSchema>

const StatementSchema = v.object({
  _type: v.literal(STATEMENT_TYPE),
  subject: v.array(v.object({ name: v.optional(v.string()), digest: v.record(v.string(), v.string()) })),
  predicateType: v.string(),
  predicate: v.optional(v.unknown()),
})
export type Statement = v.InferOutput<typeof StatementSchema>

export function signStatement(statement: Statement, privateKey: KeyObject): DsseEnvelope {
  const payload = Buffer.from(JSON.stringify(statement))
  const sig = sign(null, preAuthenticationEncoding(PAYLOAD_TYPE, payload), privateKey).toString('base64')
  return {
    payload: payload.toString('base64'),
    payloadType: PAYLOAD_TYPE,
    signatures: [{ keyid: keyIdOf(privateKey), sig }],
  }
}

/** The statement that `publicKey` signed, parsed from the very bytes that were verified. `keyid` plays no part. */
export function openEnvelope(envelope: DsseEnvelope, publicKey: KeyObject): Statement | undefined {
  const payload = Buffer.from(envelope.payload, 'base64')
  const signed = preAuthenticationEncoding(envelope.payloadType, payload)
  if (!envelope.signatures.some(({ sig }) => verify(null, signed, publicKey, Buffer.from(sig, 'base64'))))
    return undefined
  const statement = v.safeParse(v.pipe(v.string(), v.parseJson(), StatementSchema), payload.toString())
  return statement.success ? statement.output : undefined
}

export function preAuthenticationEncoding(type: string, payload: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`DSSEv1 ${Buffer.byteLength(type)} ${type} ${payload.length} `), payload])
}
