import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import fc from 'fast-check'
import { readDocument } from '../../../src/verify/criteria/document.ts'
import { linkTests } from '../../../src/verify/links/link-tests.ts'
import { Shortlist } from '../../../src/verify/links/shortlist.ts'
import { inventoryOf } from '../../support/sources.ts'

const IMPORT = "import { total } from '../src/cart'\n\n"
const it = (title, body = '') => `it(${JSON.stringify(title)}, () => {\n${body}\n  expect(total()).toBe(3)\n})\n`
const suite = (title, body) => `describe('${title}', () => {\n${body}})\n`

function story(id, { criteria = Array.from({ length: 10 }, (_, at) => `Rule ${at + 1} of ${id}`), files = [] } = {}) {
  const list = files.length > 0 ? `\n### File List\n\n${files.map((file) => `- \`${file}\``).join('\n')}\n` : ''
  const items = criteria.map((text, at) => `${at + 1}. ${text}`).join('\n')
  return {
    [`docs/${id}.story.md`]: `# Story ${id}: Glaze stock\n\n## Acceptance Criteria\n\n${items}\n\n## Record\n${list}`,
  }
}
const ONE = story('4.2')
const TWO = { ...ONE, ...story('4.3') }

/** Results as `story/id title`, for the criteria of `target` or of every document. */
async function trace(tests, texts = ONE, target = undefined) {
  const inventory = await inventoryOf(typeof tests === 'string' ? { 'tests/cart.test.ts': tests } : tests)
  assert.deepEqual(inventory.problems, [])
  const documents = await Promise.all(
    Object.entries(texts).map(([path, text]) => readDocument(path, Buffer.from(text))),
  )
  const criteria = documents.filter(({ path }) => !target || path === target).flatMap((each) => each.criteria)
  const results = [...linkTests({ inventory, documents, criteria }).byCriterion]
  const list = (field, show = (each) => each.test.title + (each.partial ? ' (part)' : '')) =>
    results.flatMap(([{ story, localId }, result]) => result[field].map((each) => `${story}/${localId} ${show(each)}`))
  return {
    links: list('links'),
    ambiguous: list('ambiguous'),
    likely: list('likely'),
    missing: list('missingTests', String),
    results,
  }
}

const links = (name, tests, expected, texts = ONE) =>
  test(name, async () => assert.deepEqual((await trace(tests, texts)).links, expected))
const numbersIn = async (source) => (await trace(IMPORT + source)).links.map((link) => Number(/AC-(\d+)/.exec(link)[1]))

describe('spellings', () => {
  const titles = {
    'AC1 adds': [1],
    'adds (AC-1)': [1],
    'adds, from AC #1': [1],
    'AC 1: adds': [1],
    'ac_1 adds': [1],
    '@ac(AC-01)': [1],
    test_ac1_adds: [1],
    test_ac1_to_ac3: [],
    TestAC1AC2_Adds: [1, 2],
    'AC-10 adds': [10],
    'AC-100 adds': [],
    'adds (AC: 2, 3, 10)': [2, 3, 10],
    'AC1/AC2/3: adds': [1, 2, 3],
    'AC1 + AC2': [1, 2],
    'AC 9, 10 - scaled': [9, 10],
    'AC-1, 3 retries are made': [1],
    'AC-1, 2,000 rows': [1],
    'AC-1 - 5 items fit': [1],
    'AC 1-9': [],
    'AC1-AC3': [],
    'AC1 to AC3': [],
    'HMAC1 and MAC-2': [],
    TestHMAC1: [],
    'U+AC01 and 0xac01': [],
    'E-AC-3 audio': [],
    'acceptance criterion 2 holds': [2],
    验证AC1的结果: [1],
    'rejects an email that is not verified (AC-3)': [3],
    'AC-2: adds a TODO item': [2],
  }
  for (const [title, numbers] of Object.entries(titles))
    test(title, async () => assert.deepEqual(await numbersIn(it(title)), numbers))
  links('a letter marks partial evidence', it('AC8b joins'), ['4.2/AC-8 AC8b joins (part)'])
  links('a status code after an id is no part of it', it('test_ac1_404_if_gone'), ['4.2/AC-1 test_ac1_404_if_gone'])
  links('a whole label outranks a partial one', it('AC-8', '// AC8b'), ['4.2/AC-8 AC-8'])
})

describe('passing mentions', () => {
  const comments = {
    'AC-4 is out of scope and not asserted here': [],
    'AC-4: not tested here': [],
    'TODO: AC-4': [],
    'AC-4\u00a0is\u00a0out\u00a0of\u00a0scope': [],
    'AC-4 isn’t tested here': [],
    'Covers AC-1. The count is not part of the AC-1 rule.': [1],
    'See AC-4': [],
    'Refunds (AC-4) are explicitly\n// out of scope.': [],
    'AC-4 is covered by the e2e suite': [],
    'AC-4 is tested in refund.test.ts': [],
    'This does not cover AC-4': [],
    'AC-4. Not asserted here.': [],
    'Not covered here:\n// - AC-4\n// - AC-5': [],
    'Covers AC-1, not AC-4': [1],
    'Covers AC-1; AC-4 is out of scope': [1],
    'AC-1 (AC-4 is deferred)': [1],
    'AC-1 is verified by this test': [1],
    'AC-1: a token that is out of scope is refused': [1],
    'AC-1: does not delete rows': [1],
    'Unlike AC-4, this adds': [],
  }
  for (const [comment, numbers] of Object.entries(comments)) {
    test(comment, async () => assert.deepEqual(await numbersIn(`// ${comment}\n${it('a')}`), numbers))
  }
  links(
    "a test's denial outranks its suite's label",
    suite('AC-4', it('a', '// AC-4 is not asserted here') + it('b')),
    ['4.2/AC-4 b'],
  )
  links('a string in the body is no label', it('a', "log('AC-1')"), [])
})

describe('whose comment it is', () => {
  links(
    'above, inside or beside a test',
    `${IMPORT}// AC-1\n${it('a')}${it('b', '  // AC-2')}${it('c').trim()} // AC-3\n${it('d')}`,
    ['4.2/AC-1 a', '4.2/AC-2 b', '4.2/AC-3 c'],
  )
  links(
    'a suite hands its label down',
    `${IMPORT}${suite('AC-1', suite('x', it('a')))}/** AC-2 */\n${suite('y', it('b'))}${it('c')}`,
    ['4.2/AC-1 a', '4.2/AC-2 b'],
  )
  links(
    'a banner reaches to the next banner',
    `${IMPORT}// ── AC-1 ──\n${it('a')}${it('b')}\n// =====\n// Other\n// =====\n${it('c')}`,
    ['4.2/AC-1 a', '4.2/AC-1 b'],
  )
  links('a plain banner stands free', `${IMPORT}// AC-1: adding\n\n${it('a')}${it('b')}\n// Errors\n\n${it('c')}`, [
    '4.2/AC-1 a',
    '4.2/AC-1 b',
  ])
  links('a banner ends with its suite', IMPORT + suite('x', `// --- AC-1 ---\n${it('a')}`) + it('b'), ['4.2/AC-1 a'])
  links(
    'an inner banner ends an outer one',
    `${IMPORT}// --- AC-1 ---\n${suite('x', `${it('a')}// --- AC-2 ---\n${it('b')}`)}${it('c')}`,
    ['4.2/AC-1 a', '4.2/AC-2 b'],
  )
  links("a test's steps do not end a banner", `${IMPORT}// --- AC-1 ---\n${it('a', '  // --- act ---')}${it('b')}`, [
    '4.2/AC-1 a',
    '4.2/AC-1 b',
  ])
  links(
    "a helper's or a hook's comment is no test's",
    `${IMPORT}// For AC-1\nconst x = 1\nbeforeEach(() => {\n  // --- AC-2 ---\n\n  f()\n})\n${it('a')}`,
    [],
  )
  links('a test that is commented out keeps its label', `${IMPORT}// AC-1\n// it('old', () => {})\n${it('a')}`, [])
  links('a first line above the first test is its own', `// AC-1\n${it('a')}${it('b')}`, ['4.2/AC-1 a'])

  const pasted = '/**\n * Story 4.2\n * AC-1: adds\n * AC-2: removes\n */\n'
  for (const [name, source] of Object.entries({
    'above the imports': pasted + IMPORT + it('a'),
    'below the imports': `${IMPORT}${pasted}${suite('x', it('a'))}`,
    'touching the first test': pasted + it('a') + it('b'),
    'on one line': `${IMPORT}// AC-1, AC-2\n\n${it('a')}`,
    'as a range': `// Story 4.2 AC 1-2\n${IMPORT}${it('a')}`,
    'in a box': `// =====\n// AC-1: adds\n// AC-2: removes\n// =====\n\n${it('a')}`,
  })) {
    test(`a header that lists criteria ${name} only suggests`, async () => {
      const { links, results } = await trace(source)
      assert.deepEqual(links, [])
      assert.match(results[1][1].likely[0].why, /AC/)
    })
  }

  links(
    'a comment pairs ids with exact titles',
    `${IMPORT}${it('adds one')}${it('adds two')}${it('removes')}${it('lists')}
/**
 * AC1: Adding
 *   - ✓ 'adds one'
 *   - 'adds'
 *
 * AC2 -> removes
 * AC3: unlike "lists", this is about order
 * "adds two" covers AC4
 * AC5 is not covered by "lists"
 */`,
    ['4.2/AC-1 adds one', '4.2/AC-2 removes', '4.2/AC-4 adds two'],
  )
  links(
    'such a map is not the comment of the test below it',
    `${IMPORT}// AC-1: "second"\n${it('first')}${it('second')}`,
    ['4.2/AC-1 second'],
  )
})

describe('a criterion that names a test', () => {
  const texts = story('4.2', {
    criteria: [
      '`TestRefund_Partial` passes',
      '`TestRefund_Full` passes',
      'A `TestClient` is used, parallel to TestRefund_Partial',
    ],
  })
  test('links it, and reports one that is not there', async () => {
    const { links, missing } = await trace(it('TestRefund_Partial') + it('TestRefund_PartialTwice'), texts)
    assert.deepEqual([links, missing], [['4.2/AC-1 TestRefund_Partial'], ['4.2/AC-2 TestRefund_Full']])
  })
  test('is ambiguous where two files have such a test', async () => {
    const { links, ambiguous } = await trace(
      { 'a.test.js': it('TestRefund_Partial'), 'b.test.js': it('TestRefund_Partial') },
      texts,
    )
    assert.deepEqual([links, ambiguous.length], [[], 2])
  })
})

describe('which story', () => {
  for (const title of [
    'Story 4.3 AC-1',
    'AC-1 of story 4-3',
    '4.3-UNIT-001 adds (AC1)',
    '4.3-AC-1',
    '[4.3] adds AC1',
    'test_story_4_3_ac1',
    'TestStory43_AC1',
  ]) {
    links(`qualified: ${title}`, `// Story 4.2\n${IMPORT}${it(title)}`, [`4.3/AC-1 ${title}`], TWO)
  }
  links(
    'each id has its own qualifier',
    it('a', '// AC-1 (Story 4.2), AC-2 (Story 4.3)'),
    ['4.2/AC-1 a', '4.3/AC-2 a'],
    TWO,
  )
  links(
    'a suite or a banner outranks the header',
    `// Story 4.2\n${IMPORT}${it('AC-1')}${suite('Story 4.3', it('AC-2'))}// --- Story 4.3 ---\n${it('AC-3')}`,
    ['4.2/AC-1 AC-1', '4.3/AC-2 AC-2', '4.3/AC-3 AC-3'],
    TWO,
  )
  links(
    'a story banner heads the banners under it',
    `${IMPORT}// === Story 4.3 ===\n\n// --- AC-1 ---\n${it('a')}// --- AC-2 ---\n${it('b')}`,
    ['4.3/AC-1 a', '4.3/AC-2 b'],
    TWO,
  )
  links(
    "the file's name",
    { 'story-4.3.test.ts': it('AC-1'), '4-2-stock.test.ts': it('AC-2') },
    ['4.2/AC-2 AC-2', '4.3/AC-1 AC-1'],
    TWO,
  )
  const listed = { ...story('4.2', { files: ['tests/cart.test.ts'] }), ...story('4.3') }
  links('the one File List that has the file', it('AC-1'), ['4.2/AC-1 AC-1'], listed)
  links('the header outranks a File List', `// Story 4.3\n${IMPORT}${it('AC-1')}`, ['4.3/AC-1 AC-1'], listed)
  links(
    'a story that the header only builds on owns nothing',
    `// Builds on Story 4.3\n${IMPORT}${it('AC-1')}`,
    ['4.2/AC-1 AC-1'],
    listed,
  )
  links(
    'a banner about borrowed helpers owns nothing',
    `${IMPORT}// --- Factories (reuse from Story 4.3) ---\nconst x = 1\n// --- AC-1 ---\n${it('a')}`,
    ['4.2/AC-1 a'],
    listed,
  )
  links(
    'a story that a step speaks of does not take the test',
    suite('Story 4.2', it('AC-1', '// The cipher of Story 4.3 is used\n// to check AC-2')),
    [],
    TWO,
  )
  links(
    'a range of stories in the header leaves it to the File List',
    `// Built across Stories 4.3-4.9\n${IMPORT}${it('AC-1')}`,
    ['4.2/AC-1 AC-1'],
    listed,
  )
  links('a story with no document keeps its tests', `// Story 9.9\n${IMPORT}${it('AC-1')}${it('Story 4.20 AC-2')}`, [])

  for (const [name, [source, texts]] of Object.entries({
    'nothing names a story': [it('AC-1'), TWO],
    'the header names two': [`// Stories 4.2 and 4.3\n${IMPORT}${it('AC-1')}`, TWO],
    'two File Lists have the file': [it('AC-1'), { ...listed, ...story('4.3', { files: ['cart.test.ts'] }) }],
    'its comment speaks of another story': [it('AC-1', '// This is what Story 4.3 needs.'), listed],
  })) {
    test(`ambiguous, even for the target, where ${name}`, async () => {
      const { links, results } = await trace(source, texts, 'docs/4.2.story.md')
      assert.deepEqual([links, results[0][1].ambiguous.map((each) => each.candidates)], [[], [['4.2', '4.3']]])
    })
  }

  const named = {
    ...ONE,
    ...story('4.3', { criteria: ['**AC-CTX-CANCEL:** Stops', '**AC-CTX:** Carries'] }),
    'prd.md': '# Plan\n\n## Functional Requirements\n\n- FR12: Exports\n',
  }
  links(
    'a unique id needs no story',
    it('AC-CTX-CANCEL') + it('FR-12') + it('test_ac_ctx_cancel_early') + it('AC-CTX-OTHER'),
    ['4.3/AC-CTX-CANCEL AC-CTX-CANCEL', '4.3/AC-CTX-CANCEL test_ac_ctx_cancel_early', 'null/FR12 FR-12'],
    named,
  )

  const kiro = (text) =>
    `# Requirements\n\n### Requirement 1\n\n#### Acceptance Criteria\n\n1. WHEN a THE app SHALL ${text}\n2. WHEN b THE app SHALL ${text} too\n`
  test("Kiro's numbers belong to the feature that a test names", async () => {
    const texts = { '.kiro/specs/cart/requirements.md': kiro('add'), '.kiro/specs/list/requirements.md': kiro('list') }
    const { results } = await trace(
      it('a', '// Feature: list, Property 1\n// Validates: Requirements 1.2') +
        it('b', '// Validates: Requirements 1.1'),
      texts,
    )
    assert.deepEqual(
      results.map(([, each]) => [each.links.length, each.ambiguous.length]),
      [
        [0, 1],
        [0, 0],
        [0, 1],
        [1, 0],
      ],
    )
  })

  test("a test follows the story file's numbering, not that of its copy among the epics", async () => {
    const part = (id, items) => `### Story ${id}: Stock\n\n**Acceptance Criteria:**\n\n${items}\n\n`
    const epics = `# Epics\n\n## Epic 4: Glazes\n\n${part('4.2', '1. Rule 2 of 4.2\n2. Labels are printed')}${part('4.3', '1. Other')}`
    const { links } = await trace(it('Story 4.2 AC-2'), { ...ONE, 'epics.md': epics }, 'epics.md')
    assert.deepEqual(links, ['4.2/AC-1 Story 4.2 AC-2'])
  })
})

test('not linked is not untested: File Lists, file names and titles suggest tests', async () => {
  const texts = story('4.2', {
    criteria: ['An empty bucket is flagged for reordering'],
    files: ['tests/shelf.test.ts'],
  })
  const { links, likely } = await trace(
    {
      'tests/shelf.test.ts': it('sorts') + it('flags an empty bucket') + it('flags it').replace('it(', 'it.skip('),
      'tests/glaze-stock.test.ts': it('counts'),
      'tests/other.test.ts': it('reorders a bucket') + it('signs in'),
    },
    texts,
  )
  assert.deepEqual(
    [links, likely.map((each) => each.slice(9))],
    [[], ['flags an empty bucket', 'sorts', 'reorders a bucket', 'counts']],
  )
})

describe('classes and regions', () => {
  const fact = (name) => `  [Fact] public void ${name}() { Assert.True(F()); }\n`
  const type = (lead, body) => ({ 'tests/ATests.cs': `using Xunit;\n\n${lead}public class ATests\n{\n${body}}\n` })
  for (const [first, second] of [
    ['T1 —', 'T2 —'],
    ['-', '-'],
    ['<item>', '<item>'],
  ]) {
    links(
      `an id in one item of a list (${first}) is not that of the whole class`,
      type(`/// Covers:\n/// ${first} filters\n/// ${second} clears (AC-10)\n`, fact('Filters') + fact('Clears')),
      [],
    )
  }
  links(
    'an id above a list is that of the whole class',
    type('/// AC-1: filters\n/// - by day\n/// - by name\n', fact('Filters')),
    ['4.2/AC-1 Filters'],
  )
  links(
    'an id in one item of a docstring is not that of the whole class',
    {
      'tests/test_a.py':
        'class TestA:\n  """Covers:\n  - filters\n  - clears (AC-10)\n  """\n  def test_a(self): assert f()\n',
    },
    [],
  )
  links(
    'a region reaches to its end, even one that repeats its name',
    type('', `  #region AC1\n${fact('A')}  #endregion AC1\n  #region AC2\n${fact('B')}  #endregion AC2\n${fact('C')}`),
    ['4.2/AC-1 A', '4.2/AC-2 B'],
  )
})

links(
  'a listed title with an id of its own does not fall under the id above it',
  `// AC-2: binds a port\n// AC-3: refuses a blank name\n${IMPORT}${it('AC-3: refuses a blank name')}`,
  ['4.2/AC-3 AC-3: refuses a blank name'],
)

test('a shortlist holds the items that share most words, however long the list and frequent the words', () => {
  const words = fc.uniqueArray(fc.oneof(fc.nat(3), fc.nat(300)).map(String), { maxLength: 5 })
  const items = fc.sample(words, { seed: 1, numRuns: 3000 })
  const shortlist = new Shortlist(items, (item) => item)
  const keepsTheBest = fc.property(words, fc.integer({ min: 1, max: 8 }), (wanted, count) => {
    const shared = (item) => item.filter((word) => wanted.includes(word)).length
    const best = (list) => list.toSorted((a, b) => shared(b) - shared(a)).slice(0, count)
    const chosen = shortlist.for(new Set(wanted), count)
    assert.ok(chosen.length < 100)
    assert.deepEqual(
      best(chosen).map((item) => items.indexOf(item)),
      best(items).map((item) => items.indexOf(item)),
    )
  })
  fc.assert(keepsTheBest, { seed: 1, numRuns: 50 })
})

test('a number such as CA-1 needs its story as AC-1 does, however alike the two criteria read', async () => {
  const criteria = ['CA-1: Le stock est enregistré']
  const texts = { ...story('4.2', { criteria }), ...story('4.3', { criteria }) }
  const { links } = await trace(IMPORT + it('CA-1 seul') + suite('Story 4.3', it('CA-1 enregistre')), texts)
  assert.deepEqual(links, ['4.3/CA-1 CA-1 enregistre'])
})
