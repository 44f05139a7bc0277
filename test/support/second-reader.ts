// A reader written from .tea-store-format.md alone. It shares no code with src, so it fails if that page stops being true.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { brotliDecompressSync, crc32 } from 'node:zlib'
import { decode } from '@ipld/dag-cbor'

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex')
const hashOf = (cid) => Buffer.from(cid.bytes).toString('hex', 4)
const KINDS = ['file', 'executable', 'symlink', 'directory', 'repository', 'withheld']

export function readStore(folder) {
  assert.equal(readFileSync(`${folder}/version`, 'utf8'), 'tea-store 1\n')
  const operations = readLog(`${folder}/log`)
  const head = operations.at(-1)
  const objects = new Map(head.packs.flatMap((name) => readPack(readFileSync(`${folder}/packs/${name}`))))
  const bytesOf = (cid) => objects.get(hashOf(cid)) ?? assert.fail(`${hashOf(cid)} is missing`)
  const nodeOf = (cid) => decode(bytesOf(cid))
  const entriesOf = (cid) => {
    const page = cid && nodeOf(cid)
    return !page ? [] : page.pages ? page.pages.flatMap(entriesOf) : page.keys.map((key, i) => [key, page.values[i]])
  }
  const maps = {}
  for (const name of ['refs', 'history', 'runs', 'tombstones']) {
    maps[name] = new Map(entriesOf(head[name]))
    assert.deepEqual([...maps[name].keys()], [...maps[name].keys()].sort())
    assert.equal(JSON.stringify([...maps[name]]), JSON.stringify(replayChanges(operations, name)))
  }
  const filesOf = (tree, prefix = '') =>
    nodeOf(tree).flatMap(([name, kind, size, link]) => {
      const path = prefix + Buffer.from(name)
      if (KINDS[kind] === 'directory') return filesOf(link, `${path}/`)
      if (!link) return [{ path, kind: KINDS[kind], bytes: null }]
      if (maps.tombstones.has(hashOf(link))) return [{ path, kind: 'purged', bytes: objects.get(hashOf(link)) ?? null }]
      assert.equal(bytesOf(link).length, size)
      return [{ path, kind: KINDS[kind], bytes: bytesOf(link) }]
    })
  return {
    operations,
    refs: new Map([...maps.refs].map(([name, cid]) => [name, hashOf(cid)])),
    tombstones: [...maps.tombstones.values()].map(nodeOf),
    runs: [...maps.history.values()].map(({ run }) => ({ id: hashOf(run), ...nodeOf(run) })),
    filesOf,
    bytesOf,
  }
}

function readLog(folder) {
  const names = readdirSync(folder).filter((name) => /^\d{12}$/.test(name))
  let parent = null
  return names.sort().map((name, index) => {
    let entry = readFileSync(`${folder}/${name}`)
    if (entry.length === 0) {
      const fold = readFileSync(`${folder}/${names[index - (index % 32)]}.fold`)
      assert.equal(crc32(fold.subarray(0, -4)), fold.readUInt32BE(fold.length - 4))
      entry = Buffer.from(decode(brotliDecompressSync(fold.subarray(0, -4)))[index % 32])
    }
    const operation = decode(entry.subarray(0, -32))
    assert.deepEqual([operation.number, operation.parent], [index + 1, parent])
    parent = sha256(entry.subarray(0, -32))
    assert.equal(entry.subarray(-32).toString('hex'), parent)
    return operation
  })
}

function replayChanges(operations, name) {
  const map = new Map()
  for (const { changes, isCheckpoint } of operations) {
    if (isCheckpoint) map.clear()
    for (const [which, key, value] of changes) if (which === name) map.set(key, value)
  }
  return [...map].filter(([, value]) => value !== null).sort(([a], [b]) => (a < b ? -1 : 1))
}

/** Each object as `[hash, bytes]`, found through the index and checked against the frames' listings. */
function readPack(pack) {
  assert.equal(pack.toString('latin1', 0, 8), 'TEAPACK1')
  const footer = pack.subarray(-2056)
  assert.equal(footer.toString('latin1', 2052), 'TEAI')
  assert.equal(crc32(footer.subarray(0, 2048)), footer.readUInt32BE(2048))
  const entries = pack.subarray(-2056 - 48 * footer.readUInt32BE(2040), -2056)
  for (let first = 0, from = 0; first < 256; from = 48 * footer.readUInt32BE(8 * first++)) {
    const bucket = entries.subarray(from, 48 * footer.readUInt32BE(8 * first))
    assert.equal(bucket.length > 0 ? crc32(bucket) : 0, footer.readUInt32BE(8 * first + 4))
  }

  const plains = []
  const starts = new Map()
  const listed = new Set()
  for (let at = 8, streamed = 0; at < pack.length - 2056 - entries.length; streamed += plains.at(-1).length) {
    const frame = pack.subarray(at)
    assert.equal(frame.toString('latin1', 0, 4), 'TEAF')
    assert.equal(crc32(frame.subarray(0, 17)), frame.readUInt32BE(17))
    const payloadAt = 21 + 42 * frame.readUInt32BE(13)
    const end = payloadAt + frame.readUInt32BE(9)
    assert.equal(crc32(frame.subarray(0, end)), frame.readUInt32BE(end))
    for (let row = 21; row < payloadAt; row += 42) {
      const begins = streamed + frame.readUInt32BE(row + 38) - frame.readUIntBE(row + 32, 6)
      listed.add(`${frame.toString('hex', row, row + 32)} ${begins}`)
    }
    const payload = frame.subarray(payloadAt, end)
    plains.push(frame[4] === 1 ? brotliDecompressSync(payload) : payload)
    assert.equal(plains.at(-1).length, frame.readUInt32BE(5))
    starts.set(at, streamed)
    at += end + 4
  }

  const stream = Buffer.concat(plains)
  return Array.from({ length: entries.length / 48 }, (_, index) => {
    const entry = entries.subarray(48 * index)
    const begins = starts.get(entry.readUIntBE(32, 6)) + entry.readUInt32BE(38)
    const bytes = stream.subarray(begins, begins + entry.readUIntBE(42, 6))
    assert.equal(sha256(bytes), entry.toString('hex', 0, 32))
    assert.ok(listed.has(`${sha256(bytes)} ${begins}`))
    return [sha256(bytes), bytes]
  })
}
