import { posix } from 'node:path'
import { isAlias, isMap, isScalar, isSeq, LineCounter, parseAllDocuments, type Node as YamlNode } from 'yaml'
import { TeaError } from '../../errors.ts'
import { decodeText } from '../../parse.ts'
import type { ProjectFiles } from '../test-commands/files.ts'
import type { Place } from './step.ts'

type Content = string | Value[] | Map<string, Value> | undefined

/** A YAML value that knows where it is written. A missing one can be asked for anything, and has nothing. */
export class Value implements Place {
  constructor(
    readonly file: string,
    readonly line: number,
    readonly content: Content,
    readonly tag?: string,
    readonly isBlock = false,
  ) {}

  get exists(): boolean {
    return this.content !== undefined
  }

  get text(): string | undefined {
    return typeof this.content === 'string' ? this.content : undefined
  }

  /** A list's items, or a lone value as a list of one. */
  get items(): Value[] {
    return Array.isArray(this.content) ? this.content : this.exists ? [this] : []
  }

  get entries(): [string, Value][] {
    return this.content instanceof Map ? [...this.content] : []
  }

  /** A mapping's keys, a list's texts, or a lone text. */
  get names(): string[] {
    return this.content instanceof Map ? [...this.content.keys()] : this.items.flatMap(({ text }) => text ?? [])
  }

  /** Where each line of a text is written. */
  get places(): Place[] {
    return (this.text ?? '')
      .split('\n')
      .map((_, at) => ({ file: this.file, line: this.line + (this.isBlock ? at + 1 : 0) }))
  }

  get(...keys: string[]): Value {
    return keys.reduce<Value>(
      (value, key) => (value.content instanceof Map && value.content.get(key)) || value.with(undefined),
      this,
    )
  }

  or(other: Value): Value {
    return this.exists ? this : other
  }

  with(content: Content): Value {
    return new Value(this.file, this.line, content, this.tag, this.isBlock)
  }

  /** A mapping's texts. With `key`, a value that is itself a mapping gives that field. */
  texts(key = 'value', convert = (text: string) => text): Record<string, string> {
    return Object.fromEntries(
      this.entries.map(([name, value]) => [name, convert(value.text ?? value.get(key).text ?? '')]),
    )
  }
}

const MAX_BYTES = 1 << 20
const MAX_WORK = 200_000
const MAX_DEPTH = 32

export function malformed({ file, line }: Place, message: string): TeaError {
  return new TeaError('PIPELINE_MALFORMED', message, { hint: 'Correct the pipeline.', file, line })
}

/** The files of one pipeline, with a bound on how far anchors and includes may multiply them. */
export class Sources {
  readonly #documents = new Map<string, Value>()
  #work = 0

  constructor(readonly files: ProjectFiles) {}

  spend(place: Place, depth = 0): void {
    if (depth > MAX_DEPTH) throw malformed(place, `This refers to itself, or nests more than ${MAX_DEPTH} deep.`)
    if (++this.#work > MAX_WORK) throw malformed(place, `The pipeline expands to more than ${MAX_WORK} parts.`)
  }

  text(file: string, from: Place): string {
    const bytes = this.files.read(file)
    if (!bytes) throw malformed(from, `${file} is not a file in the project.`)
    if (bytes.length > MAX_BYTES) throw malformed({ file, line: 1 }, 'A pipeline file may hold at most 1 MiB.')
    return decodeText(bytes, file).replace(/\r\n?/g, '\n')
  }

  yaml(path: string, from: Place): Value {
    const file = posix.normalize(path).replace(/^\//, '')
    const value = this.#documents.get(file) ?? this.#parse(file, this.text(file, from))
    this.#documents.set(file, value)
    return value
  }

  #parse(file: string, text: string): Value {
    const lineCounter = new LineCounter()
    const lineOf = (offset = 0) => lineCounter.linePos(offset).line
    const documents = parseAllDocuments(text, {
      lineCounter,
      schema: 'failsafe',
      prettyErrors: false,
      logLevel: 'silent',
      uniqueKeys: false,
    })
    const [error] = documents.flatMap(({ errors }) => errors)
    if (error) throw malformed({ file, line: lineOf(error.pos[0]) }, `This is not valid YAML: ${error.message}.`)
    const anchors = new Map<string, Value>()
    const convert = (node: YamlNode | null): Value => {
      const place = { file, line: lineOf(node?.range?.[0]) }
      if (isAlias(node)) {
        const target = anchors.get(node.source)
        if (!target) throw malformed(place, `No anchor named ${node.source} comes before this.`)
        return target
      }
      const value = new Value(
        file,
        place.line,
        contentOf(node),
        node?.tag,
        isScalar(node) && node.type?.startsWith('BLOCK'),
      )
      if (node?.anchor) anchors.set(node.anchor, value)
      return value
    }
    const contentOf = (node: YamlNode | null): Content => {
      if (isSeq(node)) return node.items.map((item) => convert(item as YamlNode))
      if (isScalar(node))
        return node.type === 'PLAIN' && /^(|~|null)$/.test(String(node.value ?? '')) ? undefined : String(node.value)
      if (!isMap(node)) return undefined
      const own = new Map<string, Value>()
      const merged: [string, Value][] = []
      for (const pair of node.items) {
        const key = convert(pair.key as YamlNode)
        const name = key.text ?? ''
        const value = convert(pair.value as YamlNode)
        if (own.has(name) && !name.startsWith('${{')) throw malformed(key, `The key ${name} is given twice.`)
        if (name === '<<') merged.unshift(...value.items.toReversed().flatMap(({ entries }) => entries))
        else own.set(name, value)
      }
      return new Map([...merged, ...own])
    }
    // A GitLab file may open with a header document.
    const values = documents.map(({ contents }) => convert(contents))
    const root = values.findLast(({ exists }) => exists)
    if (!root || !(root.content instanceof Map))
      throw malformed(root ?? { file, line: 1 }, 'A pipeline must be a YAML mapping.')
    return root
  }
}
