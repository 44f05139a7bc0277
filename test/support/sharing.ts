import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { endingOf, recordRun } from '../../src/run/record.ts'
import { generateKey, parseKey } from '../../src/store/attestation/keys.ts'
import { importBundle } from '../../src/store/bundle/import.ts'
import { exportBundle } from '../../src/store/bundle/write.ts'
import { realDisk } from '../../src/store/disk.ts'
import { FrameCache } from '../../src/store/frame-cache.ts'
import { sha256 } from '../../src/store/link.ts'
import { putNode } from '../../src/store/objects.ts'
import { Pack } from '../../src/store/pack.ts'
import { transact } from '../../src/store/transaction.ts'
import { putFiles } from '../../src/store/tree.ts'
import { applyPurge, planPurge } from '../../src/store/upkeep/purge.ts'
import { attest } from '../../src/workflows/attest.ts'
import { audit } from '../../src/workflows/audit.ts'
import { snapshot } from '../../src/workflows/snapshot.ts'
import { open, tempFolder } from './project.ts'

export const TOKEN = `ghp_${'a1B2'.repeat(9)}`
export const newFile = () => join(tempFolder(), 'evidence.car')
export const newRemote = () => ({ url: join(tempFolder(), 'remote') })
export const newProject = (files?) => open(tempFolder(files))
export const newRun = async (project) => (await snapshot(project)).run

/** The objects of each pack of a folder remote, read from the frames themselves. */
export function packContents({ url }): string[][] {
  return fs.readdirSync(join(url, 'packs')).map((name) => {
    const pack = new Pack(realDisk, join(url, 'packs'), name, new FrameCache())
    const hashes = pack.scan().map(({ hash }) => hash)
    pack.close()
    return hashes
  })
}

export function assertEachOnce(packs: string[][]) {
  const hashes = packs.flat().sort()
  assert.ok(packs.length > 1)
  assert.deepEqual(
    hashes.filter((hash, index) => hash === hashes[index - 1]),
    [],
  )
}

/** Records a snapshot of each of these sets of files, all in one operation. Returns their ids. */
export function recordSnapshots(project, trees: Iterable<Map<string, string | Buffer>>, key = 'project') {
  return transact(project.store, (transaction) =>
    transaction.commit('snapshot', (state) => {
      const [request, context] = [transaction.put('{"message":""}'), putFiles(transaction, []).link]
      const ending = endingOf(transaction, 'snapshot/1', {
        status: 'completed',
        outcome: null,
        verdict: null,
        outputs: {},
        publishes: [],
      })
      return Array.from(trees, (files) => {
        const [input, time, nonce] = [putFiles(transaction, files).link, new Date().toISOString(), randomUUID()]
        const start = { type: 'start', kind: 'snapshot', key, request, input, revision: null, time, nonce }
        const gathered = { context, attempts: [], after: null, uses: [] }
        const startLink = putNode(transaction, start)
        return recordRun(transaction, state, project.scopes, { start, startLink, gathered, ending }).id
      })
    }),
  )
}

export function keyPair() {
  const { privatePem, publicPem } = generateKey()
  return {
    signing: parseKey('private', Buffer.from(privatePem), 'key'),
    trust: [parseKey('public', Buffer.from(publicPem), 'key')],
  }
}

/** One signed snapshot. */
export async function smallBundle(files: Record<string, string> = { 'a.txt': 'one' }) {
  const project = await newProject(files)
  const run = await newRun(project)
  const keys = keyPair()
  await attest(project.store, run, keys.signing)
  const file = newFile()
  await exportBundle(project, [run], file)
  return { project, run, file, ...keys }
}

export async function purge(project, content, reason = 'leak') {
  await applyPurge(project, await planPurge(project, [sha256(content)]), { who: 'test', reason })
}

/** Flips `bitsAt` of each byte of a bundle in turn, and cuts it before each byte for which there are any. */
export async function assertDamageIsRefused(file, bitsAt: (at: number) => number[]) {
  const bytes = fs.readFileSync(file)
  assert.equal((await audit(file)).ok, true)
  const [target, damaged] = [await newProject(), newFile()]
  let tries = 0
  const assertRefused = async (content) => {
    fs.rmSync(damaged, { force: true })
    fs.writeFileSync(damaged, content)
    await assert.rejects(audit(damaged), { code: 'BUNDLE_INVALID' })
    if (tries++ % 31 === 0) await assert.rejects(importBundle(target, damaged), { code: 'BUNDLE_INVALID' })
  }
  await assertRefused(Buffer.concat([bytes, Buffer.of(0)]))
  for (let at = 0; at < bytes.length; at++) {
    for (const bit of bitsAt(at)) await assertRefused(bytes.with(at, bytes[at] ^ (1 << bit)))
    if (bitsAt(at).length > 0) await assertRefused(bytes.subarray(0, at))
  }
  assert.equal(target.store.exists, false)
}
