import { test } from 'node:test'
import { damageEverywhere, stageDamage } from '../../support/damage.ts'

test('damage all over a store is found, and a flipped bit is mended', async (t) => {
  const count = await damageEverywhere(await stageDamage(), Number(process.env.TEA_STRESS_FAULTS ?? 400))
  t.diagnostic(`${count} flipped bits, cuts and removed files`)
})
