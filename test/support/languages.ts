import assert from 'node:assert/strict'
import { describe, it } from 'node:test'
import { inventoryOf } from './sources.ts'

/** Each row is a promise, the source of a file, the states of its tests in order, and any other files. */
export function language(name, path, wrap, rows) {
  describe(name, () => {
    for (const [promise, source, states, others = {}] of rows) {
      it(promise, async () => {
        const { tests, problems } = await inventoryOf({ [path]: wrap(source), ...others })
        assert.deepEqual(problems, [])
        assert.equal(
          tests
            .filter(({ file }) => file === path)
            .map(({ state }) => state)
            .join(' '),
          states,
        )
      })
    }
  })
}
