import * as v from 'valibot'
import type { Hash, Link } from './link.ts'
import { type Origin, type Run, type RunSummary, RunSummarySchema, runLink } from './manifest.ts'
import { LinkSchema, linksOf, type NodeValue } from './node.ts'
import { ObjectReader, type ObjectWriter } from './objects.ts'
import { type LogEntry, MAP_NAMES, type MapName, type Operation, type OperationLog } from './operation-log.ts'
import type { ObjectSource } from './pack.ts'
import { PagedMap } from './paged-map.ts'

/** The store as of one operation. The state that `Transaction.commit` hands out may be changed; no other should be. */
export class State {
  /** Undefined in an empty store. */
  readonly entry: LogEntry | undefined
  readonly objects: ObjectReader
  /** From a stored ref name (see `ref-names.ts`) to any node. */
  readonly refs: PagedMap<Link>
  /** From the hash of a purged file to the record of who purged it, when and why. */
  readonly tombstones: PagedMap<Link>
  /** From a place in time to a run. */
  readonly #history: PagedMap<RunSummary>
  /** From a run's id to its key in the history. */
  readonly #runs: PagedMap<string>
  #added = 0
  #isCheckpoint = false

  /** With `log`, a page that is damaged is made up for from the changes that the operations recorded. */
  constructor(entry: LogEntry | undefined, sources: () => readonly ObjectSource[], log?: OperationLog) {
    const pages = new ObjectReader(sources)
    const open = <T extends NodeValue>(name: MapName, schema: v.GenericSchema<unknown, T>) =>
      new PagedMap(pages, entry?.operation[name] ?? null, schema, log && (() => log.rebuild(name, this.number)))
    this.entry = entry
    this.refs = open('refs', LinkSchema)
    this.tombstones = open('tombstones', LinkSchema)
    this.#history = open('history', RunSummarySchema)
    this.#runs = open('runs', v.string())
    this.objects = new ObjectReader(sources, (hash) => this.tombstones.get(hash) !== undefined)
  }

  get number(): number {
    return this.entry?.operation.number ?? 0
  }

  get epoch(): number {
    return this.entry?.operation.epoch ?? 0
  }

  get packs(): readonly string[] {
    return this.entry?.operation.packs ?? []
  }

  /** What `gc` and `fsck` walk from. */
  get roots(): Link[] {
    return this.entry ? rootsOf(this.entry.operation) : []
  }

  /** Newest first. */
  *history(): Generator<RunSummary> {
    for (const [, summary] of this.#history.entries('', 'descending')) yield summary
  }

  summaryOf(id: Hash): RunSummary | undefined {
    const place = this.#runs.get(id)
    return place === undefined ? undefined : this.#history.get(place)
  }

  *runIds(prefix = ''): Generator<Hash> {
    for (const [id] of this.#runs.entries(prefix)) yield id
  }

  /** Lists a run, or changes where a listed one is said to come from. */
  addRun(run: Run, origin: Origin, workspace: string): void {
    const { id, kind, key, status, outcome, time } = run
    const order = [this.number + 1, this.#added++].map((count) => count.toString(36).padStart(6, '0')).join('')
    const place = this.#runs.get(id) ?? `${time}/${order}`
    this.#runs.set(id, place)
    this.#history.set(place, { run: runLink(id), kind, key, status, outcome, time, origin, workspace })
  }

  removeRun(id: Hash): void {
    const place = this.#runs.get(id)
    if (place === undefined) return
    this.#runs.delete(id)
    this.#history.delete(place)
  }

  entriesOf(name: MapName): [string, NodeValue][] {
    return [...this.#map(name).entries()]
  }

  /** Makes every page anew, from `entriesOf` and the changes so far. The operation then lists the maps in full. */
  rewrite(entriesOf: (name: MapName) => [string, NodeValue][]): void {
    for (const name of MAP_NAMES) this.#map(name).reset(entriesOf(name))
    this.#isCheckpoint = true
  }

  /** The strong links in the values that were set. Everything else in the maps was in the store already. */
  addedLinks(): Link[] {
    return MAP_NAMES.flatMap((name) => linksOf([...this.#map(name).changes.values()]))
  }

  save(writer: Pick<ObjectWriter, 'put'>): Roots & Pick<Operation, 'changes' | 'isCheckpoint'> {
    const changes = MAP_NAMES.flatMap((name) => {
      const map = this.#map(name)
      const listed = this.#isCheckpoint ? map.entries() : map.changes
      return Array.from(listed, ([key, value]): Operation['changes'][number] => [name, key, value])
    })
    return {
      refs: this.refs.save(writer),
      history: this.#history.save(writer),
      runs: this.#runs.save(writer),
      tombstones: this.tombstones.save(writer),
      changes,
      isCheckpoint: this.#isCheckpoint,
    }
  }

  #map(name: MapName): PagedMap<NodeValue> {
    return { refs: this.refs, history: this.#history, runs: this.#runs, tombstones: this.tombstones }[name]
  }
}

type Roots = Pick<Operation, MapName>

function rootsOf({ refs, history, runs, tombstones }: Roots): Link[] {
  return [refs, history, runs, tombstones].filter((root) => root !== null)
}
