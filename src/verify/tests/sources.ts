import { TeaError } from '../../errors.ts'
import { indexBy } from '../../maps.ts'
import { decodeText } from '../../parse.ts'
import type { Hash, Link } from '../../store/link.ts'
import type { ObjectReader } from '../../store/objects.ts'
import { type FileEntry, isFileEntry, walkTree } from '../../store/tree.ts'
import type { Memo } from '../judge.ts'
import type { FileLabels } from '../links/model.ts'
import { javascript } from './javascript/language.ts'
import { LANGUAGES } from './languages/index.ts'
import type { Language, ParsedFile, SourceProject } from './model.ts'
import { extensionOf, folderOf } from './test-paths.ts'

export const MAX_SOURCE_BYTES = 4 * 1024 * 1024

const ALL_LANGUAGES: readonly Language[] = [javascript, ...LANGUAGES]
const BY_EXTENSION = new Map(ALL_LANGUAGES.flatMap((each) => each.extensions.map((name) => [name, each] as const)))

export function languageOf(path: string): Language | undefined {
  return BY_EXTENSION.get(extensionOf(path))
}

export interface FrozenTree {
  objects: ObjectReader
  input: Link
  memo: Memo
}

export type Reading<T> = { value: T } | { refusal: string }

export interface Source {
  parsed: ParsedFile
  labels: FileLabels | null
}

/** The source files of a frozen tree, each read at most once and only when its parse is not remembered. */
export class Sources implements SourceProject {
  readonly paths: readonly string[]
  readonly #tree: FrozenTree
  readonly #entries = new Map<string, FileEntry>()
  readonly #computed = new Map<string, unknown>()

  constructor(tree: FrozenTree) {
    this.#tree = tree
    for (const [path, entry] of walkTree(tree.objects, tree.input))
      if (isFileEntry(entry)) this.#entries.set(path, entry)
    this.paths = [...this.#entries.keys()].sort()
  }

  has(path: string): boolean {
    return this.#entries.has(path)
  }

  hashOf(path: string): Hash | undefined {
    return this.#entries.get(path)?.link.hash
  }

  filesIn(folder: string): readonly string[] {
    return this.once('folders', () => indexBy(this.paths, (path) => [folderOf(path)])).get(folder) ?? []
  }

  once<T>(key: string, compute: () => T): T {
    if (!this.#computed.has(key)) this.#computed.set(key, compute())
    return this.#computed.get(key) as T
  }

  async parsed(path: string): Promise<ParsedFile | null> {
    const reading = await this.source(path)
    return 'value' in reading ? reading.value.parsed : null
  }

  async derive<T>(purpose: string, path: string, compute: (text: string) => T | Promise<T>): Promise<T | null> {
    const reading = await this.#remember(purpose, path, compute)
    return 'value' in reading ? reading.value : null
  }

  /** A file's blocks and labels. Its comments are dropped once the labels are read, to keep what is remembered small. */
  async source(path: string): Promise<Reading<Source>> {
    const language = languageOf(path)
    if (!language) return { refusal: 'It is in no language that can be parsed.' }
    return this.#remember('source', path, async (text) => {
      const parsed = await language.parse(text, path)
      const { readFileLabels } = await this.once('label reader', () => import('../links/file-labels.ts'))
      const labels = parsed.blocks.length > 0 ? readFileLabels(parsed, text) : null
      return { parsed: { ...parsed, comments: [] }, labels }
    })
  }

  /** With LF line ends. */
  text(path: string): Reading<string> {
    const entry = this.#entries.get(path)
    if (!entry) return { refusal: 'It is not in the frozen project.' }
    if (entry.sizeBytes > MAX_SOURCE_BYTES) {
      return { refusal: `It has ${entry.sizeBytes} bytes, and the limit for a source file is 4 MiB. Split it.` }
    }
    const bytes = this.#tree.objects.read(entry.link)
    try {
      return { value: decodeText(bytes, path).replace(/\r\n?/g, '\n') }
    } catch (error) {
      if (error instanceof TeaError) return { refusal: `${error.message} ${error.hint}` }
      throw error
    }
  }

  #remember<T>(purpose: string, path: string, compute: (text: string) => T | Promise<T>): Promise<Reading<T>> {
    const key = `tests:${purpose}:${this.hashOf(path)}:${path}`
    return this.once(key, () =>
      this.#tree.memo<Reading<T>>(key, async () => {
        const text = this.text(path)
        return 'value' in text ? { value: await compute(text.value) } : text
      }),
    )
  }
}
