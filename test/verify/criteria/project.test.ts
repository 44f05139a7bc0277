import assert from 'node:assert/strict'
import { test } from 'node:test'
import { NO_MEMO } from '../../../src/run/memo.ts'
import { Link } from '../../../src/store/link.ts'
import { putFiles } from '../../../src/store/tree.ts'
import { discoverRequirements, selectFromProject } from '../../../src/verify/criteria/discover.ts'
import { identifyTarget } from '../../../src/verify/criteria/identity.ts'
import { findNfrAssessment, readDesignPriorities } from '../../../src/verify/criteria/test-design.ts'

function freeze(files: Record<string, string | Buffer>) {
  const stored = new Map()
  const objects = {
    put(bytes, codec) {
      const link = Link.of(bytes, codec)
      stored.set(link.hash, Buffer.from(bytes))
      return link
    },
    read: (link) => stored.get(link.hash),
  }
  return { objects, input: putFiles(objects, Object.entries(files)).link, memo: NO_MEMO }
}

const story = (id: string, title: string, level = '#') =>
  `${level} Story ${id}: ${title}\n${level}# Acceptance Criteria\n1. ${title} works\n2. Undo works\n`

test('finds each story once, and passes over templates, tooling and reports', async () => {
  const found = await discoverRequirements(
    freeze({
      'docs/prd.md': '# PRD\n- FR1: Members can pay',
      'docs/epics.md': `# Epics\nFR1: Members can pay\n## Epic 1: A\n${story('1.1', 'Pay', '###')}${story('1.2', 'Refund', '###')}`,
      'docs/stories/1-1-review-template.md': story('1.1', 'Pay now'),
      'docs/stories/1-9-old.md': Buffer.from(story('1.9', 'Old'), 'utf16le'),
      'docs/story-template.md': story('7.1', 'No'),
      'docs/qa/gates/1.1-pay.md': story('7.2', 'No'),
      'docs/epic-1-retro-2026-01-02.md': story('7.3', 'No'),
      '.claude/story.md': story('7.4', 'No'),
      'test/fixtures/story.md': story('7.5', 'No'),
      'specs/a/spec.md': '- **FR-002**: Users MUST sign up',
      'specs/b/spec.md': '- **FR-002**: Users MUST sign out',
    }),
  )
  assert.deepEqual(
    found.criteria.map(({ id }) => id),
    ['1.2-AC-1', '1.2-AC-2', 'FR1', '1.1-AC-1', '1.1-AC-2', 'a-FR-002', 'b-FR-002'],
  )
  assert.equal(selectFromProject(found, '1.1')[0]?.text, 'Pay now works')
  assert.deepEqual(
    found.unreadable.map(({ path }) => path),
    ['docs/stories/1-9-old.md'],
  )
})

test("takes priorities from the epic's test design, but not those of another story", async () => {
  const table = (...rows: string[]) => `| Requirement | Notes |\n|-|-|\n${rows.join('\n')}\n`
  const project = freeze({
    '4-2-pay.md': story('4.2', 'Pay'),
    'out/test-design/test-design-epic-4.md': `### P0 (Critical)\n${table('| Story 4.2 AC1 | unlike AC2 |')}### P3 (Low)\n${table('| 4.3 AC-2 | |', '| AC-2 | |', '| 4.2 AC-1 | |')}`,
    'out/nfr/nfr-assessment-epic-4.md': 'x',
    'out/nfr-assessment.md': 'x',
  })
  const { documents, criteria } = await discoverRequirements(project)
  const target = identifyTarget({ document: documents[0] })
  const { priorities } = await readDesignPriorities(project, 'out', target, criteria)
  assert.deepEqual([...priorities], [['AC-1', { priority: 'P0', source: 'out/test-design/test-design-epic-4.md:4' }]])
  assert.equal(findNfrAssessment(project, 'out', target, criteria), 'out/nfr/nfr-assessment-epic-4.md')
})
