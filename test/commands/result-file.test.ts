import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { loansProject, traceLoans } from '../support/loans.ts'
import { readText, writeFiles } from '../support/project.ts'

test("--json keeps a copy of a user's data that it replaces, but not of an earlier result", () => {
  const root = loansProject()
  writeFiles(root, { 'data.json': '{"members": 3}' })
  for (const _ of [1, 2]) traceLoans(root, ['--agent', 'builtin', '--json', 'data.json'])
  const copies = fs.readdirSync(root).filter((name) => name.startsWith('data.json.before-'))
  assert.deepEqual(
    copies.map((name) => readText(root, name)),
    ['{"members": 3}'],
  )
  assert.equal(JSON.parse(readText(root, 'data.json')).status, 'completed')
})
