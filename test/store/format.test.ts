import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import * as dagCbor from '@ipld/dag-cbor'
import fc from 'fast-check'
import { toCid } from '../../src/store/cid.ts'
import { Link, sha256 } from '../../src/store/link.ts'
import { decodeCanonicalNode, decodeNode, encodeNode } from '../../src/store/node.ts'
import { publish } from '../../src/store/publication.ts'
import { Store } from '../../src/store/store.ts'
import { setTag } from '../../src/store/tags.ts'
import { tempFolder } from '../support/project.ts'
import { seededBytes } from '../support/random.ts'
import { recordReports } from '../support/runs.ts'
import { readStore } from '../support/second-reader.ts'
import { collect, purge, quickProject, snapshotMany } from '../support/upkeep.ts'

const { value: nodeValue } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, true, false, 23, 24, 255, 256, 65_535, 65_536, 2 ** 32 - 1, 2 ** 32),
    fc.maxSafeNat(),
    fc.string({ unit: 'binary', size: 'medium' }),
    fc.uint8Array({ size: 'medium' }),
    fc.tuple(fc.string(), fc.constantFrom('raw', 'node')).map(([text, codec]) => Link.of(text, codec)),
    fc.array(tie('value'), { maxLength: 30 }),
    fc.dictionary(fc.string({ unit: 'binary' }), tie('value'), { noNullPrototype: true, maxKeys: 30 }),
  ),
}))

function withCids(value) {
  if (value instanceof Link) return toCid(value)
  if (value === null || typeof value !== 'object' || value instanceof Uint8Array) return value
  if (Array.isArray(value)) return value.map(withCids)
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withCids(item)]))
}

test('encodes every node byte for byte as @ipld/dag-cbor does, and reads it back', () => {
  const long = [['é'.repeat(12), 'x'.repeat(256), '€'.repeat(30_000), new Uint8Array(70_000), Array(70_000).fill(1)]]
  const check = (value) => {
    const expected = Buffer.from(dagCbor.encode(withCids(value)))
    assert.ok(expected.equals(encodeNode(value)))
    assert.ok(expected.equals(encodeNode(decodeCanonicalNode(expected))))
  }
  fc.assert(fc.property(nodeValue, check), { seed: 1, numRuns: 300, examples: [long, [{ 10: 1, 9: 2, a: 3 }]] })
})

test('any bytes give a node or a clear error, and only what @ipld/dag-cbor reads is canonical', () => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 })
  const mutated = fc.tuple(nodeValue, edits).map(([value, changes]) => {
    const bytes = Buffer.from(encodeNode(value))
    for (const [at, byte] of changes) bytes[at % bytes.length] = byte
    return bytes
  })
  const check = (bytes) => {
    try {
      decodeCanonicalNode(bytes)
    } catch (error) {
      return assert.match(error.code ?? error.stack, /^(OBJECT_MALFORMED|LIMIT_EXCEEDED)$/)
    }
    assert.ok(Buffer.from(bytes).equals(dagCbor.encode(dagCbor.decode(bytes))) || Buffer.from(bytes).includes('\ufeff'))
  }
  fc.assert(fc.property(fc.oneof(mutated, fc.uint8Array()), check), { seed: 2, numRuns: 1500 })
})

test('refuses a second spelling of a value, and what nodes do not hold', () => {
  const spellings = { 'a wide integer': '1801', 'unsorted keys': 'a2616201616101', 'a repeated key': 'a2616101616102' }
  const foreign = {
    'a float': 'f93c00',
    'a negative': '20',
    'an open list': '9fff',
    'a date': 'c100',
    'two values': '0000',
  }
  for (const [what, hex] of Object.entries({ ...spellings, ...foreign, 'a shared value': 'd81c80' })) {
    assert.throws(() => decodeCanonicalNode(Buffer.from(hex, 'hex')), { code: 'OBJECT_MALFORMED' }, what)
  }
})

test('refuses a node that is too deep or claims too many values, before building it', () => {
  const nested = (depth) => Buffer.concat([Buffer.alloc(depth, 0x81), Buffer.of(0)])
  assert.equal(decodeNode(nested(64)).flat(64)[0], 0)
  for (const bytes of [nested(65), nested(1e6), Buffer.from('9affffffff', 'hex'), Buffer.alloc((64 << 20) + 1)]) {
    assert.throws(() => decodeNode(bytes), { code: 'LIMIT_EXCEEDED' })
  }
  assert.throws(() => encodeNode(Buffer.alloc(64 << 20)), { code: 'LIMIT_EXCEEDED' })
})

test('a second reader finds every run, file and ref, before and after a purge and gc', async () => {
  const [large, secret] = [seededBytes('large', 2_500_000), Buffer.from('secret')]
  const project = await quickProject({ 'é/large.bin': large, empty: '', '.env': 'A=1', secret, 'run.sh': 'true' })
  fs.chmodSync(join(project.root, 'run.sh'), 0o755)
  fs.symlinkSync('empty', join(project.root, 'link'))
  const ids = await snapshotMany(project, 34)
  const run = await recordReports(project, 'k', { 'out/r.md': 'report' })
  await publish(project, run)
  await setTag(project, 'v1', ids[0])
  const check = (secretFile) => {
    const { runs, refs, filesOf, bytesOf } = readStore(project.store.path)
    assert.deepEqual(
      runs.map(({ id }) => id),
      [...ids, run.id],
    )
    assert.deepEqual([refs.get(':tags/v1'), refs.get('workspace//:published/trace/k')], [ids[0], run.id])
    assert.deepEqual(filesOf(runs[3].input), [
      { path: '.env', kind: 'withheld', bytes: null },
      { path: 'count.txt', kind: 'file', bytes: Buffer.from('3') },
      { path: 'empty', kind: 'file', bytes: Buffer.alloc(0) },
      { path: 'link', kind: 'symlink', bytes: Buffer.from('empty') },
      { path: 'run.sh', kind: 'executable', bytes: Buffer.from('true') },
      { path: 'secret', ...secretFile },
      { path: 'é/large.bin', kind: 'file', bytes: large },
    ])
    assert.deepEqual(JSON.parse(bytesOf(runs.at(-1).verdict)), { outcome: 'PASS' })
  }
  check({ kind: 'file', bytes: secret })
  await purge(project, secret)
  await collect(project)
  assert.equal(fs.statSync(project.store.log.pathOf(1)).size, 0)
  check({ kind: 'purged', bytes: null })
  const [{ object, who, reason }] = readStore(project.store.path).tombstones
  assert.deepEqual([object, who, reason], [sha256(secret), 'test', 'leak'])
})

test('refuses a store of an unknown version, and a folder that is no store', () => {
  assert.throws(() => new Store(tempFolder({ version: 'tea-store 2\n' })), { code: 'STORE_VERSION' })
  assert.throws(() => new Store(tempFolder({ 'notes.txt': '' })), { code: 'NOT_A_STORE' })
})
