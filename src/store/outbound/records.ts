import { type Attestation, attestationsOf, readAttestation } from '../attestation/stored.ts'
import { type Hash, shortId } from '../link.ts'
import { readRun } from '../manifest.ts'
import { ObjectError } from '../objects.ts'
import type { State } from '../state.ts'
import type { PurgeNotice, Tombstone } from '../upkeep/tombstones.ts'
import type { CredentialScan } from './scan.ts'

/** A run's signatures that may leave. A statement names the tests that ran, so it stays if their results were purged. */
export function outgoingSignatures(state: State, id: Hash, scan: CredentialScan): Attestation[] {
  const { objects } = state
  return attestationsOf(state, id).flatMap((link) => {
    const { kind, output } = readRun(objects, id)
    if (kind === 'run' && [...objects.walk([output])].some(({ hash }) => objects.isPurged(hash))) return []
    try {
      const attestation = readAttestation(objects, link)
      scan.check(`the signed statement of run ${shortId(id)}`, Buffer.from(attestation.envelope.payload, 'base64'))
      return attestation
    } catch (error) {
      if (error instanceof ObjectError && error.state === 'purged') return []
      throw error
    }
  })
}

export function outgoingNotice({ object, who, time, reason }: Tombstone, scan: CredentialScan): PurgeNotice {
  return { object, who: scan.mask(who), time, reason: scan.mask(reason) }
}
