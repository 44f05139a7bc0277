import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { judgeWaivers } from '../../../src/verify/waivers/register.ts'

const REGISTER = readFileSync(new URL('../../fixtures/gate-waivers.md', import.meta.url), 'utf8')
const criteria = [
  { id: 'AC-1', text: 'Exports CSV' },
  { id: 'AC-2', text: 'A wrong password is refused' },
]
const judge = (text: string, more = {}) =>
  judgeWaivers({ file: 'w.md', bytes: Buffer.from(text), today: '2027-02-01', gate: 'FAIL', criteria, ...more })

test('a complete waiver is valid through its last day', async () => {
  const [{ id, covers, priority, valid }] = (await judge(REGISTER)).entries
  assert.deepEqual([id, covers, priority, valid], ['W-1', ['AC-1'], 'P0', true])
  assert.deepEqual((await judge(REGISTER, { today: '2027-02-02' })).entries[0]?.failed_checks, ['not_expired'])
  assert.deepEqual((await judge(REGISTER, { gate: 'CONCERNS' })).entries[0]?.failed_checks, ['fail_only'])
})

for (const [from, to, ...failed] of [
  ['A customer contract fixes the launch date', 'The test is flaky', 'business_justification'],
  ['VP Product', 'Developer', 'approver_authority'],
  ['does not apply', 'also applies', 'expiry_present'],
  ['2027-02-01', '2027-02-30', 'expiry_present', 'contract_complete'],
  ['2027-01-20', 'backlog', 'remediation_due_date', 'contract_complete'],
  ['AC-1', 'AC-2', 'not_security'],
  ['Platform team', 'unassigned', 'contract_complete'],
]) {
  test(`"${to}" fails ${failed}`, async () => {
    assert.deepEqual((await judge(REGISTER.replace(from, to))).entries[0]?.failed_checks, failed)
  })
}

test("a date may be written with its month's name, but not in an order that could be either", async () => {
  const expiryOf = async (date) => (await judge(REGISTER.replace('2027-02-01', date))).entries[0]?.expires
  for (const date of ['February 3, 2027', '3rd Feb 2027', 'feb. 3 2027'])
    assert.equal(await expiryOf(date), '2027-02-03')
  for (const date of ['03/02/2027', '30 February 2027']) assert.equal(await expiryOf(date), null)
})
