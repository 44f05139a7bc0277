import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { sha256 } from '../../../src/store/link.ts'
import { PackWriter } from '../../../src/store/pack-writer.ts'
import { grep } from '../../../src/store/upkeep/grep.ts'
import { snapshot } from '../../../src/workflows/snapshot.ts'
import { quickProject } from '../../support/upkeep.ts'

test('grep finds a text however the file was saved, and tells a name from a file', async () => {
  const text = 'pä/ss\nword'
  const files = {
    crlf: 'x pä/ss\r\nword',
    latin1: Buffer.from(text, 'latin1'),
    'php.json': '"pä\\/ss\\nword"',
    'python.json': '"p\\u00e4/ss\\nword"',
    utf16be: Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
    utf16le: Buffer.from(`\ufeff${text}`, 'utf16le'),
  }
  const project = await quickProject({ ...files, other: 'password' })
  await snapshot(project)
  const found = async (text) =>
    (await grep(project.store, text)).matches.map(({ places, isName }) => [places[0].path, isName])
  assert.deepEqual(
    await found(text),
    Object.keys(files).map((name) => [`input/${name}`, false]),
  )
  assert.deepEqual(await found('python.json'), [['input', true]])
})

test('grep searches packs that a killed command left or a repair set aside', async () => {
  const project = await quickProject()
  await snapshot(project)
  const { host, path } = project.store
  const bytes = Buffer.from(`${'padding '.repeat(500)}\nswordfish`)
  const expected = []
  for (const folder of [join(path, 'damaged'), join(path, 'packs')]) {
    fs.mkdirSync(folder, { recursive: true })
    const writer = new PackWriter(host, folder)
    writer.add(sha256(bytes), bytes)
    await writer.finish()
    const pack = join(folder, writer.name)
    fs.truncateSync(pack, fs.statSync(pack).size - 100)
    expected.push({ path: pack, line: 2, object: sha256(bytes) })
  }
  assert.deepEqual((await grep(project.store, 'swordfish')).files, expected)
})
