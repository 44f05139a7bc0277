import type { KeyObject } from 'node:crypto'
import { admitRun, copyLacking } from '../admit.ts'
import { checkSignatures } from '../attestation/check.ts'
import { attestationRef } from '../attestation/stored.ts'
import type { Hash } from '../link.ts'
import { withUsedRuns } from '../outbound/closure.ts'
import type { Project } from '../project.ts'
import { transact } from '../transaction.ts'
import { isBarred, type PurgeNotice, putTombstone } from '../upkeep/tombstones.ts'
import { invalidBundle } from './car.ts'
import { withBundle } from './read.ts'

export interface Imported {
  runs: Hash[]
  usedRuns: Hash[]
  /** The runs that the store did not have, or that it now trusts. */
  added: Hash[]
  trusted: Hash[]
  /** Files that the exporter had purged and this store lacks. They read as purged until it gets them some other way. */
  purged: PurgeNotice[]
}

/**
 * Adds a bundle's runs, once all of it has been checked. It publishes nothing and destroys nothing.
 * With `trust`, each exported run must be signed by one of those keys, and then verdicts may rest on it.
 */
export function importBundle(project: Project, path: string, options: { trust?: KeyObject[] } = {}): Promise<Imported> {
  const { store } = project
  const trust = options.trust ?? []
  return withBundle(store.host.disk, path, async (bundle) => {
    const ids = bundle.contents.runs.map(({ hash }) => hash)
    const { signatures, problems } = checkSignatures(bundle.attestations, ids, trust)
    if (problems[0])
      throw problems[0].code === 'SIGNATURE_INVALID' ? invalidBundle(problems[0].message.slice(0, -1)) : problems[0]
    // A signature covers a run's hash, and through it the runs that its verdict rests on.
    const signed = bundle.runs.filter(({ id }) => signatures.some(({ run, isTrusted }) => run === id && isTrusted))
    const trusted = withUsedRuns(bundle.objects, signed).map(({ id }) => id)
    const result = { runs: ids, usedRuns: bundle.runs.map(({ id }) => id).filter((id) => !ids.includes(id)), trusted }

    const { state: before } = store
    const isKnown = (id: Hash) => {
      const origin = before.summaryOf(id)?.origin
      return origin !== undefined && !(origin === 'imported' && trusted.includes(id))
    }
    const hasAll =
      bundle.runs.every(({ id }) => isKnown(id)) &&
      bundle.attestations.every((each) => before.refs.get(attestationRef(each))) &&
      bundle.links.every(({ hash }) => before.objects.has(hash) || isBarred(before, hash))
    if (hasAll) return { ...result, added: [], purged: [] }

    return transact(store, async (transaction) => {
      await copyLacking(transaction, bundle.objects, bundle.links)
      return transaction.commit('import', (state, draft) => {
        const added = bundle.runs.filter((run) =>
          admitRun(project, state, run, trusted.includes(run.id) ? 'trusted' : 'imported'),
        )
        for (const each of bundle.attestations)
          if (!state.refs.get(attestationRef(each))) state.refs.set(attestationRef(each), each.link)
        const purged = bundle.contents.purged.filter(
          ({ object }) => !state.objects.has(object) && !state.objects.isPurged(object),
        )
        // No signature covers these, so they must not keep the bytes out of this store's own runs.
        for (const notice of purged) putTombstone(transaction, state, { ...notice, isHearsay: true })
        draft.subject = `${added.length} runs`
        return { ...result, added: added.map(({ id }) => id), purged }
      })
    })
  })
}
