import { TeaError } from '../../errors.ts'
import { type Hash, shortId } from '../link.ts'
import type { Run } from '../manifest.ts'
import type { ObjectReader } from '../objects.ts'
import type { Environment } from '../project.ts'
import { findSecretShapes, MAX_SECRET_LENGTH } from '../secret-shapes.ts'
import { filesOfRun } from './closure.ts'

const SECRET_NAME = /(SECRET|TOKEN|PASSWORD|API_?KEY|ACCESS_KEY|PRIVATE_KEY)$|^AWS_SECRET/i
/** Shorter values are often ordinary words, such as the password of a local database. */
const MIN_VALUE_LENGTH = 16
const MAX_NAMED_FILES = 10

export interface ScanOptions {
  /** Its secret values are looked for, besides the well-known shapes. */
  env?: Environment | undefined
  /** Files that the user says hold no real credential: paths in a run or in the project, or prefixes of their hash. */
  allow?: string[] | undefined
  onProgress?: ((objectCount: number) => void) | undefined
}

/** The one check of whatever leaves the store. Pass each object through `watch`, then call `assertClean`. */
export class CredentialScan {
  readonly #values: [name: string, value: string][]
  readonly #allowed: string[]
  readonly #onProgress: ScanOptions['onProgress']
  #count = 0
  readonly #found = new Map<Hash, string>()

  constructor({ env = {}, allow = [], onProgress }: ScanOptions = {}) {
    this.#onProgress = onProgress
    this.#allowed = allow.map((path) => path.replace(/^\.\//, ''))
    this.#values = Object.entries(env).flatMap(([name, value = '']): [string, string][] =>
      SECRET_NAME.test(name) && value.length >= MIN_VALUE_LENGTH ? [[name, Buffer.from(value).toString('latin1')]] : [],
    )
  }

  *watch(hash: Hash, chunks: Iterable<Buffer>): Generator<Buffer> {
    this.#onProgress?.(++this.#count)
    let carried = ''
    for (const chunk of chunks) {
      if (!this.#found.has(hash)) {
        const text = carried + chunk.toString('latin1')
        const variable = this.#values.find(([, value]) => text.includes(value))?.[0]
        const kind = variable ? `the value of ${variable}` : findSecretShapes(text)[0]?.name
        if (kind) this.#found.set(hash, kind)
        carried = text.slice(-MAX_SECRET_LENGTH)
      }
      yield chunk
    }
  }

  /** Throws if anything that was watched looks like a credential, naming its file in `runs`. */
  assertClean(objects: ObjectReader, runs: Run[]): void {
    if (this.#found.size === 0) return
    const places = new Map<Hash, { run: Hash; path: string }>()
    const allowed = new Set<Hash>()
    const entered = new Set<string>()
    const isNew = (key: string) => !entered.has(key) && Boolean(entered.add(key))
    for (const run of runs) {
      for (const [path, { hash }] of filesOfRun(objects, run, (part, link) => isNew(part + link.hash))) {
        if (!this.#found.has(hash)) continue
        if (!places.has(hash)) places.set(hash, { run: run.id, path })
        if (this.#allowed.includes(path) || this.#allowed.includes(path.replace(/^(input|after)\//, '')))
          allowed.add(hash)
      }
    }
    const isAllowed = (hash: Hash) =>
      allowed.has(hash) || this.#allowed.some((each) => each.length >= 12 && hash.startsWith(each))
    const findings = [...this.#found]
      .filter(([hash]) => !isAllowed(hash))
      .map(([hash, kind]) => ({ hash, kind, place: places.get(hash) }))
    const [first] = findings
    if (!first) return
    const nameOf = ({ hash, place }: typeof first) =>
      place ? `${shortId(place.run)}:${place.path}` : `object ${shortId(hash)}`
    const named = findings.slice(0, MAX_NAMED_FILES).map((finding) => `${nameOf(finding)} (${finding.kind})`)
    const more = findings.length > named.length ? `, and ${findings.length - named.length} more` : ''
    const purge = first.place ? ` and destroy it with \`tea purge ${nameOf(first)} --reason TEXT\`` : ''
    throw new TeaError(
      'CREDENTIAL_FOUND',
      `Nothing left the store, because of a likely credential in ${named.join(', ')}${more}.`,
      {
        hint: `If it is real, revoke it${purge}. If it is not, pass --allow ${first.place?.path.replace(/^(input|after)\//, '') ?? shortId(first.hash)}`,
        kind: 'check',
      },
    )
  }
}
