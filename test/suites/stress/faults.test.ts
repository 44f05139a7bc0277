import { test } from 'node:test'
import { cutPowerEverywhere, failCalls, stage } from '../../support/faults.ts'
import { SCENARIOS } from '../../support/scenarios.ts'

/** How many faults of each kind are tried in each command. By default, all. */
const limit = Number(process.env.TEA_STRESS_FAULTS ?? Number.POSITIVE_INFINITY)

for (const [name, scenario] of Object.entries(SCENARIOS)) {
  test(`${name} survives a fault at every call`, async (t) => {
    const staged = await stage(scenario)
    const ioErrors = await failCalls(staged, 'EIO', limit)
    const fullDisks = await failCalls(staged, 'ENOSPC', limit)
    const powerCuts = await cutPowerEverywhere(staged, { limit, mixes: 2 })
    t.diagnostic(`${name}: ${ioErrors} I/O errors, ${fullDisks} full disks, ${powerCuts} power cuts`)
  })
}
