import assert from 'node:assert/strict'
import { test } from 'node:test'
import { readDocument } from '../../../src/verify/criteria/document.ts'
import { identifyTarget, resolveRunKey } from '../../../src/verify/criteria/identity.ts'
import { normaliseId } from '../../../src/verify/criteria/ids.ts'
import { selectCriteria } from '../../../src/verify/criteria/select.ts'

const read = (text: string, path = 'story.md') => readDocument(path, Buffer.from(text))
const story = (body: string) => `# Story 4.2: Refunds\n\n## Acceptance Criteria\n\n${body}\n`
const EPICS = ['1.2', '1.3', '2.1']
  .map((id) => `## Story ${id}: S\n**Acceptance Criteria:**\n- AC1: Of ${id}\n`)
  .join('\n')

const CASES: [string, string, string[]][] = [
  [
    'numbers that go on after a bold group',
    story('**A:**\n1. One\n\n**B:**\n2. Two\n3. Three'),
    ['AC-1 One', 'AC-2 Two', 'AC-3 Three'],
  ],
  ['numbers that restart', story('### A\n1. One\n### B\n1. Two'), ['AC-1 One', 'AC-2 Two']],
  ['a gap in the numbers', story('1. One\n3. Three'), ['AC-1 One', 'AC-3 Three']],
  [
    'a rule straight under a step',
    story('**Given** a\n**Then** b\n---\n**Given** c'),
    ['AC-1 Given a\nThen b', 'AC-2 Given c'],
  ],
  [
    'a bullet for each keyword',
    story('- Given a\n- When b\n- Then c\n- Given d'),
    ['AC-1 Given a\n- When b\n- Then c', 'AC-2 Given d'],
  ],
  ['bullets indented too little', story('1. One:\n  - a\n2. Two'), ['AC-1 One:\n- a', 'AC-2 Two']],
  ['named ids and checkboxes', story('- [ ] **AC-REST:** One\n- [x] **AC8b** — Two'), ['AC-REST One', 'AC8b Two']],
  ['ids on plain lines', story('AC1: One\nAC2: Two, as\nAC1 says'), ['AC1 One', 'AC2 Two, as AC1 says']],
  ['ids in square brackets', story('- [AC1]: One\n- [AC2] Two'), ['AC1 One', 'AC2 Two']],
  [
    'a table',
    story('| # | Criterion | Status |\n|-|-|-|\n| 1 | One | ok |\n| AC-7 | Two | |'),
    ['AC-1 One', 'AC-7 Two'],
  ],
  [
    'the body under a heading',
    story('### AC-1: One\n\nMore\n\n- a\n\n### AC-2: Two'),
    ['AC-1 One\nMore\n- a', 'AC-2 Two'],
  ],
  ['an id used for two texts', story('- AC1: One\n- AC-1: Two\n- AC1: One'), ['AC1 One', 'AC-1-2nd Two']],
  [
    'a requirement beside a list',
    `${story('1. One')}\n## Scope\nFR3: Two\n## References\n- FR4: epics.md line 9`,
    ['AC-1 One', 'FR3 Two'],
  ],
  [
    'labels in comments and logs',
    `${story('1. One <!-- x -->\n\n<!--\nAC2: No\n\n-->')}\n## Change Log\nAC3: No`,
    ['AC-1 One'],
  ],
  ['a comment that is never closed', story('1. One\n\n<!-- oops\n\n2. Two'), ['AC-1 One\n<!-- oops', 'AC-2 Two']],
  ['a list inside details', story('<details>\n1. One\n2. Two\n\n</details>'), ['AC-1 One', 'AC-2 Two']],
  ['a group named like a notes section', story('1. One\n### Notes\n2. Two'), ['AC-1 One', 'AC-2 Two']],
  [
    'a test setting named acceptance tests',
    `${story('1. One')}\n## Testing\n- Acceptance tests: five minutes each`,
    ['AC-1 One'],
  ],
  [
    'a scenario after a note',
    '**Acceptance Criteria:**\n\n**Given** a\n\n**Note:** x\n\n**Given** b\n\n**Prerequisites:**\n- c',
    ['AC-1 Given a', 'AC-2 Given b'],
  ],
  ['a label straight under a list', '- task\n**Acceptance Criteria:**\n- One', ['AC-1 One']],
  [
    'translated Gherkin in a fence',
    story('```gherkin\nScénario: Un\n  Soit a\nScénario: Deux\n  Alors b\n```'),
    ['AC-1 Un\nSoit a', 'AC-2 Deux\nAlors b'],
  ],
  [
    'bare steps in a fence',
    story('```gherkin\nGiven a\nThen b\n\nGiven c\n```'),
    ['AC-1 Given a\nThen b', 'AC-2 Given c'],
  ],
  ['prose alone', story('It works offline.\n\nIt syncs later.'), ['AC-1 It works offline.', 'AC-2 It syncs later.']],
  ['items that begin like placeholders', story('- See all orders\n- None'), ['AC-1 See all orders', 'AC-2 None']],
  [
    'an unlabelled heading among labelled ones',
    story('### Two\nprose\n### AC-5: One'),
    ['AC-1 Two\nprose', 'AC-5 One'],
  ],
  ['a remark between items', story('1. One\n\nSigned, too.\n\n2. Two'), ['AC-1 One\nSigned, too.', 'AC-2 Two']],
  ['a section with a double name', '## Acceptance Criteria & Validation\n1. One', ['AC-1 One']],
  ['scenarios under no heading', '# Story 1.1: S\n**Given** a\n**Then** b', ['AC-1 Given a\nThen b']],
  ['no-break spaces', story('1. One\n2. Two').replaceAll(' ', '\u00a0'), ['AC-1 One', 'AC-2 Two']],
  ['a range in a wrap-up', `${story('1. One\n2. Two')}\n## Wrap-up\n- AC 1-2: Checked`, ['AC-1 One', 'AC-2 Two']],
  ['a placeholder', story('TBD'), []],
  ['stories that each restart', EPICS, ['1.2-AC1 Of 1.2', '1.3-AC1 Of 1.3', '2.1-AC1 Of 2.1']],
  [
    'stories of unknown wording',
    '# T\n## Cart\n### Acceptance Criteria\n1. One\n## Pay\n### Acceptance Criteria\n1. Two',
    ['S1-AC-1 One', 'S2-AC-1 Two'],
  ],
]
for (const [name, text, expected] of CASES) {
  test(`reads ${name}`, async () => {
    assert.deepEqual(
      (await read(text)).criteria.map(({ id, text }) => `${id} ${text}`),
      expected,
    )
  })
}

test('one id has many spellings, and AC-10 is not one of them', () => {
  assert.deepEqual(new Set(['AC1', 'AC-1', 'AC #1', 'ac_01'].map(normaliseId)), new Set(['AC-1']))
  assert.equal(normaliseId('AC-10'), 'AC-10')
})

test('a rank in passing is no priority', async () => {
  const { criteria } = await read(
    story('- AC-1: List P3 tickets first (P0)\n- AC-2: List (P3) tickets\n- **AC-3: Sort (P2)** — by date'),
  )
  assert.deepEqual(
    criteria.map(({ priority }) => priority),
    ['P0', null, 'P2'],
  )
})

test('a hash follows the words and nothing else', async () => {
  const hashOf = async (body: string) => (await read(story(body))).criteria.at(-1)?.hash
  const hash = await hashOf('- [ ] The fee is kept:\n  - in full')
  assert.equal(await hashOf('- Other\n- [x] The **fee**\n  is kept:\n    * in\n      full'), hash)
  assert.notEqual(await hashOf('- [ ] The fee is kept:\n  - in part'), hash)
})

test('keeps a File List with its story', async () => {
  const { stories } = await read(
    `${story('1. One')}\n## Dev Agent Record\n### File List\n**New:**\n- \`a/b.ts\` - uses \`c.ts\`\n- src/__tests__/d.test.ts (new)`,
  )
  assert.deepEqual(stories[0]?.files, ['a/b.ts', 'src/__tests__/d.test.ts'])
})

test('narrows to a story or an epic, and lists the ids when none matches', async () => {
  const document = await read(EPICS, 'epics.md')
  assert.deepEqual(
    selectCriteria(document, '1-3').map(({ id }) => id),
    ['1.3-AC1'],
  )
  assert.equal(selectCriteria(document, '1').length, 2)
  assert.throws(() => selectCriteria(document, '1.30'), { code: 'UNKNOWN_TARGET_ID', message: /1\.2, 1\.3, 2\.1/ })
})

test('refuses what it cannot read in full', async () => {
  const blank = await read('')
  assert.throws(() => selectCriteria(blank), { code: 'NO_CRITERIA' })
  await assert.rejects(read(story(`${'> '.repeat(200)}deep\n\n1. One`)), { code: 'NESTED_TOO_DEEP' })
  await assert.rejects(read('Feature: F\n Scenario: S\n  Given a\n  oops', 'a.feature'), {
    code: 'INVALID_GHERKIN',
    line: 4,
  })
})

test('names each target by a key of its own', async () => {
  const rows: [string | null, string, object, string][] = [
    ['epic-4-export.md', '# Epic 4: Export', {}, 'epic 4 epic-4'],
    ['epic-4.5.md', '# Epic 4.5: More', {}, 'epic 4.5 epic-4-5'],
    ['4-2-foo.md', '# Story 4.2: Foo', {}, 'story 4.2 story-4-2-foo'],
    ['4-2-foo.md', '', {}, 'story 4-2 story-4-2-foo'],
    ['1.3.story.md', '', {}, 'story 1.3 story-1.3.story'],
    [null, '', { targetId: '1.2' }, 'story 1.2 story-1-2'],
    ['r.md', '# Release 2.4.0', {}, 'release 2.4.0 release-2-4-0'],
    [null, '', { gateType: 'hotfix', targetId: 'HF_17' }, 'hotfix HF_17 hotfix-hf-17'],
    [null, '', { gateType: 'release' }, 'release  system'],
    ['specs/a/spec.md', '# Feature', {}, 'story specs-a-spec story-specs-a-spec'],
    ['epics.md', EPICS, { targetId: '1.3' }, 'story 1.3 story-1-3'],
  ]
  for (const [path, text, options, expected] of rows) {
    const { type, id, runKey } = identifyTarget({ document: path ? await read(text, path) : undefined, ...options })
    assert.equal(`${type} ${id} ${runKey}`, expected)
  }
})

test('a second document never takes the key of the first', async () => {
  const first = identifyTarget({ document: await read('# Release 1.0', 'a.md') })
  const second = identifyTarget({ document: await read('# Release 1-0', 'b.md') })
  const ownerOf = (key: string) => (key === 'release-1-0' ? first : undefined)
  assert.equal(resolveRunKey(first, ownerOf).runKey, 'release-1-0')
  assert.match(resolveRunKey(second, ownerOf).runKey, /^release-1-0-[0-9a-f]{8}$/)
})

test('says so when it passes over a list in the criteria section', async () => {
  const { criteria, notes } = await read(story('- One\n### Tasks\n- Build it'))
  assert.deepEqual([criteria.length, notes.map(({ line }) => line)], [1, [7]])
})

test('counts once what a later summary restates, and keeps what it adds', async () => {
  const first = '1. **Refund landed**: the deposit is returned in full\n2. A user can cancel'
  const later = '- `Refund`: deposit returned\n- `Refund`: managers approve large amounts\n- An admin can cancel'
  const { criteria, notes } = await read(
    story(`${first}\n\n## Plan\n\n### Acceptance Criteria for release\n\n${later}`),
  )
  assert.deepEqual(
    criteria.slice(2).map(({ text }) => text),
    ['Refund: managers approve large amounts', 'An admin can cancel'],
  )
  assert.equal(notes.length, 1)
})

test('says when the name of a story file and its heading disagree', async () => {
  assert.match((await read(story('1. One'), '4.8.story.md')).notes[0]?.message ?? '', /named for story 4\.8/)
  assert.deepEqual((await read(story('1. One'), '4-2-refunds.md')).notes, [])
})
