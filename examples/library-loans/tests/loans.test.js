import assert from 'node:assert/strict'
import { describe, it } from 'node:test'
import { Library } from '../src/library.js'

const march = (day) => new Date(Date.UTC(2026, 2, day))

describe('Story 1.1: loans', () => {
  it('AC1: refuses a book that is on loan', () => {
    const library = new Library()
    library.borrow('member-1', 'atlas')
    assert.throws(() => library.borrow('member-2', 'atlas'), /on loan/)
  })

  it('AC3: is due after 21 days', () => {
    assert.deepEqual(new Library().borrow('member-1', 'atlas', march(1)).due, march(22))
  })

  it('AC4: charges for each late day, up to the cap', () => {
    const library = new Library()
    library.borrow('member-1', 'atlas', march(1))
    library.borrow('member-1', 'almanac', march(1))
    assert.equal(library.giveBack('atlas', march(25)), 60)
    assert.equal(library.giveBack('almanac', march(90)), 500)
  })
})
