import { push } from '../../maps.ts'
import { nameOf } from '../tests/test-paths.ts'
import type { Unit } from './catalogue.ts'

/** Which stories list which test files. */
export class FileLists {
  /** `isSure` is false where the entry is a short path that fits several files. */
  readonly #claims = new Map<string, { unit: Unit; isSure: boolean }[]>()
  readonly #filesOf = new Map<Unit, string[]>()
  readonly #byName = new Map<string, string[]>()
  readonly #meanings = new Map<string, string[]>()
  readonly #exists: (path: string) => boolean

  constructor(units: Unit[], testFiles: Iterable<string>, exists: (path: string) => boolean) {
    this.#exists = exists
    for (const path of testFiles) push(this.#byName, nameOf(path), path)
    for (const unit of units) {
      const listed = new Map<string, boolean>()
      for (const entry of unit.files) {
        const paths = this.#meaningsOf(entry)
        for (const path of paths) listed.set(path, paths.length === 1 || listed.get(path) === true)
      }
      for (const [path, isSure] of listed) push(this.#claims, path, { unit, isSure })
      this.#filesOf.set(unit, [...listed.keys()])
    }
  }

  /** For each path in a text, the test files that it may mean. One path always gives the very same list. */
  namedIn(text: string): (readonly string[])[] {
    const paths = text.match(/(?<![\w./@-])[\w./@-]+\.[a-z]{2,4}\b/g) ?? []
    return paths.map((path) => this.#meaningsOf(path)).filter((files) => files.length > 0)
  }

  #meaningsOf(written: string): string[] {
    const files = this.#meanings.get(written) ?? this.#resolve(written)
    this.#meanings.set(written, files)
    return files
  }

  /** The test files that a path may mean, whether it is written from the root, from a package or in full. */
  #resolve(written: string): string[] {
    const entry = written.replaceAll('\\', '/').replace(/^(?:\.{0,2}\/)+/, '')
    const namesakes = this.#byName.get(nameOf(entry)) ?? []
    if (this.#exists(entry)) return namesakes.includes(entry) ? [entry] : []
    const isAbsolute = /^(?:[/~{<]|[A-Za-z]:)/.test(written)
    return namesakes.filter((path) => path.endsWith(`/${entry}`) || (isAbsolute && entry.endsWith(`/${path}`)))
  }

  claimants(path: string): Unit[] {
    return (this.#claims.get(path) ?? []).map(({ unit }) => unit)
  }

  soleClaimant(path: string): Unit | undefined {
    const claims = this.#claims.get(path)
    return claims?.length === 1 && claims[0]?.isSure ? claims[0].unit : undefined
  }

  filesOf(unit: Unit): string[] {
    return this.#filesOf.get(unit) ?? []
  }
}
