import { Decoder, Encoder, Tag } from 'cbor-x/index-no-eval'
import * as v from 'valibot'
import { TeaError } from '../errors.ts'
import { asBuffer, Link } from './link.ts'

/** What a node may hold. Floats are left out on purpose: they have no place in a manifest. */
export type NodeValue = null | boolean | number | string | Uint8Array | Link | readonly NodeValue[] | NodeRecord
export type NodeRecord = { readonly [key: string]: NodeValue }

export const LinkSchema = v.instance(Link)
export const HashSchema = v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/))

const LINK_TAG = 42
const encoder = new Encoder({ useRecords: false, variableMapSize: true, tagUint8Array: false, mapsAsObjects: false })
const decoder = new Decoder({ useRecords: false, mapsAsObjects: false })

/** Encodes canonical DAG-CBOR. The result is a view into a shared buffer, which later calls do not overwrite. */
export function encodeNode(value: NodeValue): Uint8Array {
  return encoder.encode(toCbor(value))
}

export function decodeNode(bytes: Uint8Array): NodeValue {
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
