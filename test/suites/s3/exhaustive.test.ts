import { test } from 'node:test'
import { assertDamageIsRefused, smallBundle } from '../../support/sharing.ts'

test('a change of any one bit of a bundle, or a cut at any byte, fails the audit', async () => {
  await assertDamageIsRefused((await smallBundle()).file, () => [0, 1, 2, 3, 4, 5, 6, 7])
})
