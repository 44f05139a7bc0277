import assert from 'node:assert/strict'
import { test } from 'node:test'
import { resolveCommand } from '../../../src/verify/test-commands/resolve.ts'

const PROJECT = {
  'package.json': JSON.stringify({
    workspaces: ['api'],
    scripts: { pretest: 'go test ./...', test: 'node --import tsx --test', loop: 'npm run loop' },
  }),
  'api/package.json': JSON.stringify({ name: '@shop/api', scripts: { test: 'vitest run' } }),
  'broken/package.json': '{',
  Makefile: 'api:\n\tpytest\nunit: api\n\tcd api && cargo +stable test\n',
}
const files = {
  read: (path) => (Object.hasOwn(PROJECT, path) ? Buffer.from(PROJECT[path]) : undefined),
  list: (path) => (path === '' ? ['api', 'broken', 'package.json'] : undefined),
}
const runners = (command) =>
  resolveCommand(command, { files })
    .invocations.filter(({ kind }) => kind === 'runner')
    .map(({ runner, folder }) => `${runner}@${folder}`)
    .join(' ')

test('finds each runner and its folder', () => {
  const expected = {
    'npm test': 'go@ node-test@',
    'npm --prefix api test': 'vitest@api',
    'npm test --workspaces': 'vitest@api',
    'pnpm -C api run test': 'vitest@api',
    'yarn --cwd api test': 'vitest@api',
    'yarn workspace @shop/api test': 'vitest@api',
    'npx turbo run test': 'vitest@api',
    'uv run --directory api python -m pytest': 'pytest@api',
    'poetry run coverage run -m unittest': 'unittest@',
    'bundle exec rspec && ./mvnw -B verify': 'rspec@ maven-surefire@',
    // The target `api` is a folder too, and not phony, so make finds it up to date.
    'make unit': 'cargo@api',
    'echo "pytest"': '',
  }
  for (const [command, found] of Object.entries(expected)) assert.equal(runners(command), found, command)
})

test('reports what it cannot follow', () => {
  assert.match(resolveCommand('npm run loop', { files }).problems[0], /call each other/)
  assert.match(
    resolveCommand('npm --prefix broken test', { files }).problems[0],
    /broken\/package\.json is not valid JSON/,
  )
  assert.match(resolveCommand('echo "open', { files }).problems[0], /not valid shell/)
})
