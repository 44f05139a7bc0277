import * as v from 'valibot'
import { type Hash, shortId } from '../link.ts'
import { RUN_KINDS } from '../manifest.ts'
import { HashSchema } from '../node.ts'
import type { State } from '../state.ts'
import { inParallel } from './backend.ts'
import { parseRemote, remoteDamaged } from './damage.ts'
import { KEYS, listKey, RemoteAttestationSchema, type RemoteRun, RemoteRunSchema, readRecords } from './records.ts'
import type { RemoteMap } from './remote-map.ts'
import type { Session } from './session.ts'

/** Enough that a few failed runs do not hide the last judgements. */
const DEFAULT_LATEST = 5

export interface ScopeOptions {
  /** Only the latest runs of these scopes, such as `epic-4` or `trace/epic-4`, with all they rest on. */
  scopes?: string[] | undefined
  latest?: number | undefined
}

export interface Wanted {
  records: Map<Hash, RemoteRun>
  /** The blocks of each attestation. */
  signatures: Uint8Array[][]
  /** The named scopes in which the remote has no run. */
  emptyScopes: string[]
}

/** All that the remote has gained since the last whole pull, and the runs that it publishes. */
export async function wantAll({ project, log, progress }: Session): Promise<Wanted> {
  const wanted: Wanted = { records: new Map(), signatures: [], emptyScopes: [] }
  for (const [key, value] of await log.changesSince(progress.pulled)) {
    if (key.startsWith(KEYS.run))
      wanted.records.set(parseRemote(HashSchema, key.slice(KEYS.run.length)), parseRemote(RemoteRunSchema, value))
    else if (key.startsWith(KEYS.attestation)) wanted.signatures.push(parseRemote(RemoteAttestationSchema, value))
  }
  // One may have been forgotten here since it was pulled.
  const { catalogue } = log.maps()
  const published = await catalogue.last(v.nullable(HashSchema), `${KEYS.ref}published/`)
  const lacking = published.flatMap(([, id]) =>
    id && !wanted.records.has(id) && !project.store.state.summaryOf(id) ? id : [],
  )
  for (const [id, record] of await readRecords(catalogue, lacking)) wanted.records.set(id, record)
  return wanted
}

/**
 * Of each scope the published run, the latest runs and the latest that an agent judged, with those they rest on. So that
 * no pass comes without what speaks against it, it adds the judgements that other scopes made of the same requirement
 * files, and the failing test runs of the same trees and of `revision`.
 */
export async function wantLatest(
  catalogue: RemoteMap,
  options: ScopeOptions,
  revision: string | null = null,
): Promise<Wanted> {
  const { scopes = [], latest = DEFAULT_LATEST } = options
  const wanted: Wanted = { records: new Map(), signatures: [], emptyScopes: [] }
  const latestOf = async (prefix: string, count = latest) =>
    (await catalogue.last(HashSchema, prefix, count)).map(([, id]) => id).reverse()
  const asked = new Set<string>()
  // After a failure all are taken, however many other tests have run there since.
  const testRunsOf = async (name: string | null | undefined, ifAllPassed: number) => {
    if (!name || asked.has(`${ifAllPassed}/${name}`)) return []
    asked.add(`${ifAllPassed}/${name}`)
    const count = (await catalogue.has(KEYS.failed + name)) ? Number.POSITIVE_INFINITY : ifAllPassed
    return count === 0 ? [] : latestOf(listKey('tested', name), count)
  }
  const ids = new Set<Hash>()
  for (const scope of scopes) {
    const found = await inParallel(seriesNamed(scope), async (series) => [
      (await catalogue.get(HashSchema, `${KEYS.ref}published/${series}`)) ?? [],
      await latestOf(listKey('judged', series)),
      await latestOf(listKey('scope', series)),
    ])
    if (found.flat(2).length === 0) wanted.emptyScopes.push(scope)
    for (const id of found.flat(2)) ids.add(id)
  }
  const traces = [...(await readRecords(catalogue, [...ids])).values()].flatMap(({ traced }) => traced ?? [])
  const related = [
    await inParallel([...new Set(traces.flatMap(({ documents }) => documents))], (document) =>
      latestOf(listKey('document', document), Math.max(latest, DEFAULT_LATEST)),
    ),
    await inParallel([revision, ...traces.map(({ tree }) => tree)], (name) => testRunsOf(name, 0)),
  ]
  for (const id of related.flat(2)) ids.add(id)
  for (const id of ids) {
    const record = await recordOf(catalogue, id)
    wanted.records.set(id, record)
    for (const each of [...record.uses, ...(await testRunsOf(record.tested, latest))]) ids.add(each)
    for (const [, blocks] of await catalogue.last(RemoteAttestationSchema, `${KEYS.attestation}${id}/`))
      wanted.signatures.push(blocks)
  }
  return wanted
}

/** Each `KIND/KEY` that a scope, as the user typed it, may mean. */
export function seriesNamed(scope: string): string[] {
  const name = scope.replace(/^(runs|published)\//, '')
  return RUN_KINDS.some((kind) => name.startsWith(`${kind}/`)) ? [name] : RUN_KINDS.map((kind) => `${kind}/${name}`)
}

/** Adds the runs that these rest on, and drops those that the store has and trusts at least as much. */
export async function narrowToLacking(state: State, catalogue: RemoteMap, records: Wanted['records']): Promise<void> {
  for (const [id, { uses, isImported }] of records) {
    const origin = state.summaryOf(id)?.origin
    if (origin && (origin !== 'imported' || isImported)) records.delete(id)
    else
      for (const used of uses) {
        const isSettled = records.has(used) || (state.summaryOf(used)?.origin ?? 'imported') !== 'imported'
        if (!isSettled) records.set(used, await recordOf(catalogue, used))
      }
  }
}

async function recordOf(catalogue: RemoteMap, id: Hash): Promise<RemoteRun> {
  const record = await catalogue.get(RemoteRunSchema, KEYS.run + id)
  if (!record) throw remoteDamaged(`it names run ${shortId(id)}, and does not have it`)
  return record
}
