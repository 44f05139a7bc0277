import assert from 'node:assert/strict'
import { test } from 'node:test'
import { tea, tempFolder } from '../../support/project.ts'

// The bundle loads these parsers differently from the source.
test('the built executable reads YAML, JSON and script configuration', () => {
  const covers = (id) => `import '@app/cart'\nit('${id}', () => { expect(total()).toBe(3) })`
  const root = tempFolder({
    '1.1.story.md': '# Story 1.1: Cart\n\n## Acceptance Criteria\n\n1. Adds\n2. Removes\n3. Lists\n',
    '_bmad/tea/config.yaml': 'user_name: Tester\n',
    'a/.mocharc.yml': 'ignore: [a.test.js]\n',
    'a/a.test.js': covers('AC-1'),
    'b/jest.config.js': "module.exports = { testMatch: ['**/*.spec.js'] }",
    'b/b.test.js': covers('AC-2'),
    'c/deno.jsonc': '{ /* none */ }',
    'c/c.test.js': covers('AC-3'),
  })
  const { stdout, stderr } = tea(root, ['trace', '--agent', 'builtin'])
  assert.equal(JSON.parse(stdout).coverage?.covered, 1, stdout + stderr)
})
