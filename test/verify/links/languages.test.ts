import assert from 'node:assert/strict'
import { test } from 'node:test'
import { readDocument } from '../../../src/verify/criteria/document.ts'
import { linkTests } from '../../../src/verify/links/link-tests.ts'
import { inventoryOf } from '../../support/sources.ts'

async function linksIn(path, source) {
  const story = (id) =>
    `# Story ${id}: Stock\n\n## Acceptance Criteria\n\n${[1, 2, 3, 4].map((n) => `${n}. Rule ${n}`).join('\n')}`
  const documents = await Promise.all(
    ['4.2', '4.3'].map((id) => readDocument(`${id}.story.md`, Buffer.from(story(id)))),
  )
  const inventory = await inventoryOf({ [path]: source })
  const { byCriterion } = linkTests({ inventory, documents, criteria: documents.flatMap((each) => each.criteria) })
  return [...byCriterion].flatMap(([{ story, localId }, { links }]) =>
    links.map((link) => `${story}/${localId} ${link.test.title}`),
  )
}

test('Python: a module docstring names the story and links nothing', async () => {
  const source = `"""Story 4.2.

AC3: pasted
AC4: pasted
"""
import pytest

# AC1: creation
class TestCreate:
    def test_a(self):
        """Shows the rank - AC4."""
        assert f()

# ---- AC2: deletion ----

def test_b():
    assert f()

# ---- Other ----

def test_ac3_c():
    assert f()
`
  assert.deepEqual(await linksIn('test_stock.py', source), [
    '4.2/AC-1 test_a',
    '4.2/AC-2 test_b',
    '4.2/AC-3 test_ac3_c',
    '4.2/AC-4 test_a',
  ])
})

test("Go: a subtest's comment is its own, and its parent's is shared", async () => {
  const source = `package stock

import "testing"

// TestCount covers Story 4.3 AC-1.
func TestCount(t *testing.T) {
	// Story 4.2 AC-2
	t.Run("empty", func(t *testing.T) { if f() { t.Fatal() } })
}
`
  assert.deepEqual(await linksIn('stock_test.go', source), ['4.2/AC-2 empty', '4.3/AC-1 TestCount', '4.3/AC-1 empty'])
})

test("C#: traits give the id and the story, and outrank the class's story", async () => {
  const source = `using Xunit;
/// <summary>Story 4.2</summary>
public class StockTests {
    // Test 9: counts (AC #2)
    [Fact]
    public void A() { Assert.True(F()); }
    [Fact, Trait("AC", "1"), Trait("Story", "4.3")]
    public void B() { Assert.True(F()); }
}
`
  assert.deepEqual(await linksIn('tests/StockTests.cs', source), ['4.2/AC-2 A', '4.3/AC-1 B'])
})
