import assert from 'node:assert/strict'
import { test } from 'node:test'
import { cutPowerEverywhere, failCall, failCalls, stage } from '../support/faults.ts'
import { SCENARIOS } from '../support/scenarios.ts'

// A seeded sample. `npm run test:stress` tries every call.
for (const [name, scenario] of Object.entries(SCENARIOS)) {
  test(`${name} survives I/O errors, a full disk and power cuts`, async () => {
    const staged = await stage(scenario)
    await failCalls(staged, 'EIO', 4)
    await failCalls(staged, 'ENOSPC', 3)
    await cutPowerEverywhere(staged, { limit: 5, mixes: 0 })
  })
}

test('a change that reports success after its last sync failed is durable all the same', async () => {
  const staged = await stage(SCENARIOS['tavo change'])
  const syncs = [...staged.calls.keys()].filter((index) => staged.calls[index].name === 'syncFolder')
  for (const point of syncs.slice(-5)) await failCall(staged, 'EIO', point)
})

const SYNCS = [
  ['a pack', 'first snapshot', 'file', /\.pack$/],
  ['the folder of packs', 'first snapshot', 'folder', /\/packs$/],
  ['a log entry', 'first snapshot', 'file', /\/log\/.*\.staged$/],
  ['the folder of the log', 'first snapshot', 'folder', /\/log$/],
  ['the version file', 'first snapshot', 'file', /\.tea-store\/\.tea-staged-/],
  ['the folder that holds the store', 'first snapshot', 'folder', /\/project$/],
  ["a user's new file", 'change of files', 'file', /\.new$/],
  ["a user's folder", 'change of files', 'folder', /\/src$/],
  ['a fold of the log', 'gc that folds the log', 'file', /\/log\/\.tea-staged-/],
  ['the vault after a purge', 'purge', 'folder', /\/vault$/],
]
for (const [what, name, kind, pattern] of SYNCS) {
  test(`the power cuts fail without the sync of ${what}`, async () => {
    const skipsSync = (path, synced) => synced === kind && pattern.test(path)
    await assert.rejects(cutPowerEverywhere(await stage(SCENARIOS[name]), { skipsSync }), /^Error: Power cut /)
  })
}
