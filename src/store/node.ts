import { Decoder, Encoder, Tag } from 'cbor-x/index-no-eval'
import * as v from 'valibot'
import { TeaError } from '../errors.ts'
import { MAX_NODE_BYTES, MAX_NODE_DEPTH, MAX_NODE_VALUES, pastLimit } from './limits.ts'
import { asBuffer, Link } from './link.ts'

/** What a node may hold. Floats are left out on purpose: they have no place in a manifest. */
export type NodeValue = null | boolean | number | string | Uint8Array | Link | readonly NodeValue[] | NodeRecord
export type NodeRecord = { readonly [key: string]: NodeValue }

/** For a value that has just been decoded, and so can be nothing else. */
export const NodeValueSchema = v.custom<NodeValue>(() => true)
export const LinkSchema = v.instance(Link)
export const HashSchema = v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/))

const LINK_TAG = 42
const [BYTES, TEXT, LIST, MAP, TAG] = [2, 3, 4, 5, 6]
const encoder = new Encoder({ useRecords: false, variableMapSize: true, tagUint8Array: false, mapsAsObjects: false })
const decoder = new Decoder({ useRecords: false, mapsAsObjects: false })

/** Encodes canonical DAG-CBOR. The result is a view into a shared buffer, which later calls do not overwrite. */
export function encodeNode(value: NodeValue): Uint8Array {
  const bytes = encoder.encode(toCbor(value))
  // Nothing may be written that could not be read again. A shorter node cannot have too many bytes or values.
  if (bytes.length > MAX_NODE_VALUES) assertBounded(bytes)
  return bytes
}

export function decodeNode(bytes: Uint8Array): NodeValue {
  assertBounded(bytes)
  try {
    return fromCbor(decoder.decode(bytes))
  } catch (cause) {
    throw malformed(`it is not DAG-CBOR (${(cause as Error).message})`, cause)
  }
}

/** Decodes a node that comes from outside, refusing any second spelling of the same value. */
export function decodeCanonicalNode(bytes: Uint8Array): NodeValue {
  const value = decodeNode(bytes)
  if (!asBuffer(encodeNode(value)).equals(bytes)) throw malformed('it is not canonical DAG-CBOR')
  return value
}

export function parseNode<S extends v.GenericSchema>(schema: S, value: NodeValue): v.InferOutput<S> {
  const result = v.safeParse(schema, value, { abortEarly: true })
  if (result.success) return result.output
  throw malformed(`${v.getDotPath(result.issues[0]) ?? 'its type'}: ${result.issues[0].message}`)
}

/** Every strong link inside a value, in order. */
export function linksOf(value: NodeValue, found: Link[] = []): Link[] {
  if (value instanceof Link) found.push(value)
  else if (typeof value === 'object' && value !== null && !(value instanceof Uint8Array)) {
    for (const item of Object.values(value)) linksOf(item, found)
  }
  return found
}

export function malformed(reason: string, cause?: unknown): TeaError {
  return new TeaError('OBJECT_MALFORMED', `A stored object is malformed: ${reason}.`, {
    hint: 'Run `tea fsck` to see what is affected.',
    kind: 'check',
    cause,
  })
}

/**
 * Steps over the items of a node without building them. cbor-x also knows tags that share, pack or construct values,
 * with which a few bytes could take any amount of time and memory, so only the tag of a link may reach it.
 */
function assertBounded(bytes: Uint8Array): void {
  if (bytes.length > MAX_NODE_BYTES) throw pastLimit('A node', MAX_NODE_BYTES, 'bytes')
  const outer: number[] = []
  let at = 0
  for (let left = 1, values = 1; left > 0; ) {
    const head = bytes[at++] ?? 0xff
    const type = head >> 5
    let argument = head & 31
    if (argument > 27) throw malformed('it is not DAG-CBOR (it is cut short, or has an item of no stated length)')
    if (argument >= 24) {
      const end = at + (1 << (argument - 24))
      for (argument = 0; at < end; at++) argument = argument * 256 + (bytes[at] ?? 0)
    }
    if (type === TAG && argument !== LINK_TAG) throw malformed(`it is not DAG-CBOR (it has tag ${argument})`)
    if (type === BYTES || type === TEXT) at += argument
    left--
    const items = type === TAG ? 1 : type === LIST ? argument : type === MAP ? 2 * argument : 0
    if (items > 0) {
      values += type === TAG ? 0 : items
      if (values > MAX_NODE_VALUES) throw pastLimit('A node', MAX_NODE_VALUES, 'values')
      if (outer.push(left) > MAX_NODE_DEPTH) throw pastLimit('A node', MAX_NODE_DEPTH, 'levels of nesting')
      left = items
    }
    while (left === 0 && outer.length > 0) left = outer.pop() ?? 0
  }
  if (at !== bytes.length) throw malformed('it is not DAG-CBOR (its length is wrong)')
}

/** cbor-x writes what it is given, so key order and integer width are settled here. */
function toCbor(value: NodeValue): unknown {
  if (value === null || typeof value === 'boolean' || value instanceof Uint8Array) return value
  if (value instanceof Link) return new Tag(Buffer.from(`00${value.cidHex}`, 'hex'), LINK_TAG)
  if (typeof value === 'string' && value.isWellFormed()) return value
  if (typeof value === 'number' && Number.isSafeInteger(value) && value >= 0) {
    return value < 2 ** 32 ? value : BigInt(value)
  }
  if (Array.isArray(value)) return value.map(toCbor)
  if (typeof value === 'object' && Object.getPrototypeOf(value) === Object.prototype) {
    const entries = Object.entries(value).sort(([a], [b]) => compareKeys(a, b))
    return new Map(entries.map(([key, item]) => [toCbor(key), toCbor(item)]))
  }
  throw new TypeError(`A node cannot hold ${String(value)}.`)
}

function compareKeys(a: string, b: string): number {
  return Buffer.byteLength(a) - Buffer.byteLength(b) || Buffer.compare(Buffer.from(a), Buffer.from(b))
}

function fromCbor(value: unknown): NodeValue {
  if (value === null || typeof value === 'boolean' || typeof value === 'string') return value
  if (value instanceof Uint8Array) return value
  if (typeof value === 'number' || typeof value === 'bigint') {
    if (Number.isSafeInteger(Number(value)) && value >= 0) return Number(value)
  } else if (Array.isArray(value)) {
    return value.map(fromCbor)
  } else if (value instanceof Tag) {
    const isLink = value.tag === LINK_TAG && value.value instanceof Uint8Array && value.value[0] === 0
    const link = isLink && Link.fromCidBytes(value.value.subarray(1))
    if (link) return link
  } else if (value instanceof Map && [...value.keys()].every((key) => typeof key === 'string')) {
    return Object.fromEntries([...value].map(([key, item]) => [key, fromCbor(item)]))
  }
  throw new TypeError('it holds a value of a type that nodes do not use')
}
