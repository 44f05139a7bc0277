import { TeaError } from '../../errors.ts'
import { knownSecrets } from '../known-secrets.ts'
import { type Hash, sha256, shortId } from '../link.ts'
import type { Run } from '../manifest.ts'
import { isWithin } from '../names.ts'
import type { ObjectReader } from '../objects.ts'
import type { Project } from '../project.ts'
import { MAX_SECRET_LENGTH, maskMatches } from '../secret-shapes.ts'
import { SecretFinder } from '../secret-values.ts'
import { filesOfRun } from './closure.ts'

/** A short word or number, such as the password of a local database, also stands in files for other reasons. */
const ORDINARY_VALUE = /^(?=.{0,15}$)(?:[A-Z]?[a-z_. -]+|[A-Z_. -]+|[\d.-]+)$/
const MAX_NAMED_FILES = 50
/** Every key in AWS's own documentation ends so, and projects copy them into samples and tests. */
const DOCUMENTED_KEY = /^A[KS]IA[A-Z0-9]{9}EXAMPLE$/
const UTF16_MARKS = ['fffe', 'feff']

export interface ScanOptions {
  /** Files that the user says hold no real credential: files or folders of a run or the project, or hash prefixes. */
  allow?: string[] | undefined
  onProgress?: ((objectCount: number) => void) | undefined
}

/**
 * The one check of whatever leaves the store. It looks for all that a run in this project would mask. Pass each object
 * through `watch`, then call `assertClean`.
 */
export class CredentialScan {
  readonly #finder: SecretFinder
  readonly #allowed: string[]
  readonly #onProgress: ScanOptions['onProgress']
  #count = 0
  readonly #found = new Map<Hash, string>()
  /** For what is no file of a run. */
  readonly #labels = new Map<Hash, string>()

  constructor(project: Project, { allow = [], onProgress }: ScanOptions = {}) {
    this.#onProgress = onProgress
    this.#allowed = allow.map((path) => path.replace(/^(\.\/|[0-9a-f]{12}:)|\/+$/g, ''))
    this.#finder = new SecretFinder(knownSecrets(project))
  }

  *watch(hash: Hash, chunks: Iterable<Buffer>): Generator<Buffer> {
    this.#onProgress?.(++this.#count)
    let carried = ''
    let isWide: boolean | undefined
    for (const chunk of chunks) {
      isWide ??= UTF16_MARKS.includes(chunk.toString('hex', 0, 2))
      if (!this.#found.has(hash)) {
        const text = carried + (isWide ? chunk.toString('latin1').replaceAll('\0', '') : chunk.toString('latin1'))
        const kind = this.#kindIn(text)
        if (kind) this.#found.set(hash, kind)
        carried = text.slice(-MAX_SECRET_LENGTH)
      }
      yield chunk
    }
  }

  /** Checks what leaves outside any file, or in an encoding that `watch` cannot see through. */
  check(label: string, content: string | Buffer): void {
    const kind = this.#kindIn(Buffer.from(content).toString('latin1'))
    if (!kind) return
    this.#found.set(sha256(content), kind)
    this.#labels.set(sha256(content), label)
  }

  /** For text that the user can neither change nor purge, and that is no evidence. */
  mask(text: string): string {
    const bytes = Buffer.from(text).toString('latin1')
    return Buffer.from(maskMatches(bytes, this.#finder.find(bytes)), 'latin1').toString()
  }

  /** Throws if anything that was watched looks like a credential, naming its file in `runs`. */
  assertClean(objects: ObjectReader, runs: Run[]): void {
    for (const { id, key } of runs) this.check(`the key of run ${shortId(id)}`, key)
    if (this.#found.size === 0) return
    const findings = this.#findings(objects, runs)
    const [first] = findings
    if (!first) return
    const shown = findings.slice(0, MAX_NAMED_FILES)
    const lines = shown.map(({ name, kind }) => `\n  ${this.mask(`${name} (${kind})`).replaceAll('\n', '\\n')}`)
    if (findings.length > shown.length) lines.push(`\n  and ${findings.length - shown.length} more`)
    const allow = [...new Set(shown.map(({ hash, path }) => `--allow ${this.#isPlain(path) ? path : shortId(hash)}`))]
    const remedy = this.#isPlain(first.path)
      ? `destroy the file, as in \`tea purge ${first.name} --reason TEXT\``
      : first.path
        ? 'destroy the file with `tea purge RUN:PATH --reason TEXT`'
        : 'leave out the run or delete the tag that holds it'
    throw new TeaError(
      'CREDENTIAL_FOUND',
      `Nothing left the store, because of a likely credential in:${lines.join('')}`,
      {
        hint: `If it is real, revoke it and ${remedy}. If it is not, pass ${allow.join(' ')}`,
        kind: 'check',
      },
    )
  }

  #kindIn(text: string): string | undefined {
    const isHarmless = (match: string) => DOCUMENTED_KEY.test(match) || ORDINARY_VALUE.test(match)
    return this.#finder.find(text).find(({ start, end }) => !isHarmless(text.slice(start, end)))?.name
  }

  /** Whether a path can stand in a command line as it is. */
  #isPlain(path: string | undefined): boolean {
    return path !== undefined && /^[\w.@][\w./@+-]*$/.test(path) && this.mask(path) === path
  }

  /** What was found and not allowed. `path` is a project's own path where the file is one of its files. */
  #findings(objects: ObjectReader, runs: Run[]) {
    const places = new Map<Hash, { name: string; path: string }>()
    const allowed = new Set<Hash>()
    const entered = new Set<string>()
    const isNew = (key: string) => !entered.has(key) && Boolean(entered.add(key))
    for (const run of runs) {
      for (const [inRun, { hash }] of filesOfRun(objects, run, (part, link) => isNew(part + link.hash))) {
        if (!this.#found.has(hash)) continue
        const path = inRun.replace(/^(input|after)\//, '')
        if (!places.has(hash)) places.set(hash, { name: `${shortId(run.id)}:${inRun}`, path })
        if (this.#allowed.some((each) => each && (isWithin(inRun, each) || isWithin(path, each)))) allowed.add(hash)
      }
    }
    return [...this.#found]
      .filter(
        ([hash]) => !allowed.has(hash) && !this.#allowed.some((each) => each.length >= 12 && hash.startsWith(each)),
      )
      .map(([hash, kind]) => {
        const { name = this.#labels.get(hash) ?? `object ${shortId(hash)}`, path } = places.get(hash) ?? {}
        return { hash, kind, name, path }
      })
      .sort((a, b) => ((a.path ?? '') < (b.path ?? '') ? -1 : 1))
  }
}
