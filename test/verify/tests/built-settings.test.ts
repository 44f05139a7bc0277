import assert from 'node:assert/strict'
import { it } from 'node:test'
import { tea, tempFolder } from '../../support/project.ts'
import { STORY, story } from '../../support/trace.ts'

it('reads the XML and TOML of each runner in the built executable', () => {
  const root = tempFolder({
    [STORY]: story(['AC-1: Java', 'AC-2: C#', 'AC-3: PHP', 'AC-4: Python']),
    'pom.xml': '<project/>',
    'src/test/java/ATest.java': 'class ATest { @Test void ac1() { assertTrue(f()); } }',
    'A.Tests/A.Tests.csproj': '<Project/>',
    'A.Tests/ATests.cs': 'public class ATests { [Fact] public void AC2() { Assert.True(F()); } }',
    'phpunit.xml': '<phpunit/>',
    'ATest.php': "<?php it('AC3', fn () => expect(f())->toBe(1));",
    'pyproject.toml': '[tool.pytest.ini_options]',
    'test_a.py': 'def test_ac4(): assert f()',
  })
  const { status, stdout } = tea(root, ['trace', '--agent', 'builtin', '--trust-declared', '--fail-on', 'concerns'])
  assert.equal(status, 0, stdout)
  assert.match(stdout, /"PASS"/)
})
