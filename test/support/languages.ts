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

/** Each body becomes one test of a file, beside the files of `others`, and must get the state that it is listed under. */
export function bodies(name, path, file, test, others, byState) {
  describe(name, () => {
    for (const [state, list] of Object.entries(byState)) {
      for (const body of list) {
        it(`is ${state}: ${body.replaceAll('\n', ' ')}`, async () => {
          const { tests, problems } = await inventoryOf({ [path]: file + test(body), ...others }, ['.'])
          assert.deepEqual(problems, [])
          assert.deepEqual(
            tests.map((each) => each.state),
            [state],
          )
        })
      }
    }
  })
}
