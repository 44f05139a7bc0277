import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { tea, tempFolder } from '../support/project.ts'

const EPICS = ['1.1', '1.10'].map((id) => `## Story ${id}: S\n### Acceptance Criteria\n1. Of ${id} (P0)\n`).join('')

test('prints the criteria of one story, and lists the stories for an unknown id', () => {
  const root = tempFolder({ 'docs/epics.md': EPICS })
  const { stdout } = tea(root, ['criteria', join('docs', 'epics.md'), '--target-id', '1.10', '--json'])
  const [{ id, text, priority, source }, ...others] = JSON.parse(stdout).data.criteria
  assert.deepEqual([id, text, priority, source, others], ['1.10-AC-1', 'Of 1.10', 'P0', 'docs/epics.md:6', []])
  const { status, stderr } = tea(root, ['criteria', 'docs/epics.md', '--target-id', '9.9'])
  assert.equal(status, 2)
  assert.match(stderr, /Stories: 1\.1, 1\.10/)
})
