import { createPublicKey, type KeyObject } from 'node:crypto'
import { TeaError } from '../../errors.ts'
import { type Hash, sha256, shortId } from '../link.ts'
import { openEnvelope } from './dsse.ts'
import { publicBytesOf } from './keys.ts'
import type { Attestation } from './stored.ts'

export interface Signature {
  run: Hash
  keyId: string
  /** Whether that key really signed a statement about this run. */
  isValid: boolean
  isTrusted: boolean
}

/** Checks every signature. If `trust` names any key, each of `required` must have a valid signature by one of them. */
export function checkSignatures(
  attestations: Attestation[],
  required: Hash[],
  trust: KeyObject[],
): { signatures: Signature[]; problems: TeaError[] } {
  const signatures = attestations.map((attestation) => {
    const { run, publicKey } = attestation
    const isValid = isSigned(attestation)
    return {
      run,
      keyId: sha256(publicKey),
      isValid,
      isTrusted: isValid && trust.some((key) => publicBytesOf(key).equals(publicKey)),
    }
  })
  const problem = (code: string, message: string, hint: string) => new TeaError(code, message, { hint, kind: 'check' })
  const problems = signatures
    .filter(({ isValid }) => !isValid)
    .map(({ run }) =>
      problem('SIGNATURE_INVALID', `A signature on run ${shortId(run)} is not valid.`, 'Get a new bundle.'),
    )
  for (const id of trust.length > 0 ? required : []) {
    const own = signatures.filter(({ run, isValid }) => run === id && isValid)
    if (own.some(({ isTrusted }) => isTrusted)) continue
    const how =
      own.length > 0
        ? `is signed by another key, ${own.map(({ keyId }) => shortId(keyId)).join(', ')}`
        : 'is not signed'
    problems.push(
      problem(
        'NOT_TRUSTED',
        `Run ${shortId(id)} ${how}.`,
        'Ask for a bundle that was exported after `tea attest` with the key you trust.',
      ),
    )
  }
  return { signatures, problems }
}

function isSigned({ run, publicKey, envelope }: Attestation): boolean {
  let key: KeyObject
  try {
    key = createPublicKey({ key: Buffer.from(publicKey), format: 'der', type: 'spki' })
  } catch {
    return false
  }
  const statement = key.asymmetricKeyType === 'ed25519' ? openEnvelope(envelope, key) : undefined
  return statement?.subject.some(({ digest }) => digest.sha256 === run) ?? false
}
