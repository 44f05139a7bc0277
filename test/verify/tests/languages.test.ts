import assert from 'node:assert/strict'
import { it } from 'node:test'
import { language } from '../../support/languages.ts'
import { inventoryOf } from '../../support/sources.ts'

const py = 'def test_a(): assert f()'
language('Python', 'tests/test_a.py', (source) => `import pytest, unittest\n${source}\n`, [
  [
    'tells real tests from hollow and empty ones',
    `${py}\ndef test_b(): assert 1 == 1\ndef test_c(): f()\ndef test_d(): pass`,
    'active hollow hollow empty',
  ],
  ['follows a marker alias', `off = pytest.mark.skip\n@off\n${py}`, 'skipped'],
  [
    'follows an imported marker',
    `from marks import db\n@db\n${py}`,
    'conditional',
    { 'tests/marks.py': 'import pytest\ndb = pytest.mark.skipif(X, reason="")' },
  ],
  ['takes xfail as not done', `@pytest.mark.xfail\n${py}`, 'todo'],
  ['applies pytestmark', `pytestmark = [pytest.mark.skip]\n${py}`, 'skipped'],
  ['applies importorskip', `np = pytest.importorskip("np")\n${py}`, 'conditional'],
  [
    'sees a fixture that skips',
    'def test_a(db): assert db',
    'conditional',
    { 'conftest.py': 'import pytest\n@pytest.fixture\ndef db():\n  if X: pytest.skip()' },
  ],
  [
    'judges helpers by their bodies',
    'from h import *\ndef test_a(): ok(1)\ndef test_b(): assert_ok(1)',
    'active hollow',
    { 'tests/h.py': 'def ok(x): assert x\ndef assert_ok(x): pass' },
  ],
  [
    'runs a mixin only through an heir',
    'class A:\n  def test_a(self): assert f()\nclass B:\n  def test_b(self): assert f()\nclass C(A, unittest.TestCase): pass',
    'active excluded',
  ],
  ['obeys -m', `@pytest.mark.slow\n${py}`, 'excluded', { 'pytest.ini': '[pytest]\naddopts =\n  -m "not slow"\n' }],
  ['obeys testpaths', py, 'excluded', { 'pyproject.toml': '[tool.pytest.ini_options]\ntestpaths = ["x"]' }],
  ['obeys collect_ignore', py, 'excluded', { 'tests/conftest.py': 'collect_ignore = ["test_a.py"]' }],
])

const go = 'func TestA(t *testing.T) { if f() { t.Fatal() } }'
const imports = 'import ("testing"; "github.com/stretchr/testify/assert"; . "github.com/onsi/ginkgo/v2")'
language('Go', 'a_test.go', (source) => source.replace(/^(\/\/go.*\n\n)?/, `$1package a\n${imports}\n`), [
  [
    'judges each subtest',
    'func TestA(t *testing.T) { t.Run("a", func(t *testing.T) { assert.True(t, f()) }); t.Run("b", func(t *testing.T) { assert.True(t, true) }) }',
    'active active hollow',
  ],
  [
    'sees a helper of the package that skips',
    'func TestA(t *testing.T) { need(t); assert.Nil(t, f()) }',
    'conditional',
    { 'h_test.go': 'package a\nfunc need(t *testing.T) { if x { t.Skip() } }' },
  ],
  ['obeys build tags', `//go:build slow\n\n${go}`, 'excluded'],
  ['obeys TestMain', `${go}\nfunc TestMain(m *testing.M) { if x { os.Exit(0) }; m.Run() }`, 'conditional'],
  [
    'skips a suite with its starter',
    'type S struct{ suite.Suite }\nfunc (s *S) TestA() { s.Equal(1, f()) }\nfunc TestS(t *testing.T) { t.Skip(); suite.Run(t, new(S)) }',
    'skipped skipped',
  ],
  [
    'reads Ginkgo',
    'var _ = Describe("a", func() { It("b", func() { Expect(f()).To(BeTrue()) }); XIt("c", func() {}) })',
    'active skipped',
  ],
])

const cargo = { 'Cargo.toml': '[package]\nname = "a"\n[features]\ndefault = ["on"]' }
language('Rust', 'src/a.rs', (source) => source, [
  [
    'reads attributes',
    'mod t { #[tokio::test] async fn a() { assert!(f()); } #[test] #[ignore] fn b() { assert!(f()); } #[test] #[should_panic] fn c() { f(); } #[test] fn d() { assert_eq!(1, 1); } }',
    'active skipped active hollow',
  ],
  ['reads proptest', 'proptest! { #[test] fn a(x in 0..9) { prop_assert!(f(x)); } }', 'active'],
  [
    'settles cfg by the default features',
    ['feature = "on"', 'feature = "off"', 'unix']
      .map((cfg, n) => `#[cfg(${cfg})] #[test] fn t${n}() { assert!(f()); }`)
      .join('\n'),
    'active excluded conditional',
    { ...cargo, 'src/lib.rs': 'mod a;' },
  ],
  [
    'leaves out a file that no module declares',
    '#[test] fn a() { assert!(f()); }',
    'excluded',
    { ...cargo, 'src/lib.rs': '' },
  ],
])

language('Java', 'src/test/java/ATest.java', (source) => `class ATest extends B { ${source} }`, [
  [
    'reads annotations and assumptions',
    '@Test void a() { assertTrue(f()); } @Test @Disabled void b() { assertTrue(f()); } @Test void c() { assumeTrue(x); assertTrue(f()); } @Test void d() { assertThat(true).isTrue(); }',
    'active skipped conditional hollow',
  ],
  ['counts soft assertions', '@Test void a() { expect.that(f()).isEqualTo(1); }', 'active'],
  [
    'follows an inherited helper',
    '@Nested class N { @Test void a() { ok(); } }',
    'active',
    { 'src/test/java/B.java': 'class B { void ok() { assertEquals(1, f()); } }' },
  ],
  [
    'obeys Surefire',
    '@Test void a() { assertTrue(f()); }',
    'excluded',
    {
      'pom.xml':
        '<project><build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><configuration><excludes><exclude>**/A*.java</exclude></excludes></configuration></plugin></plugins></build></project>',
    },
  ],
])

language('C#', 'tests/ATests.cs', (source) => `class ATests { ${source} }`, [
  [
    'reads attributes',
    '[Fact] void A() { F().Should().Be(1); } [Fact(Skip = "x")] void B() { Assert.True(F()); } [Test, Explicit] void C() { Assert.That(F()); } [TestMethod] void D() { Assert.IsTrue(true); }',
    'active skipped excluded hollow',
  ],
  [
    'follows an attribute that skips',
    '[DbFact] void A() { Assert.True(F()); }',
    'conditional',
    { 'tests/Db.cs': 'class DbFactAttribute : FactAttribute { public DbFactAttribute() { if (X) Skip = "x"; } }' },
  ],
  [
    'accepts empty collections and params of any type',
    'void P(params List<int> x) {} [Fact] void A() { int[] x = []; Assert.Equal(F(x), G(1, [])); }',
    'active',
  ],
  ['counts the assertions of a fluent Assert', '[Fact] void A() { Assert.That.IsOk(F()); }', 'active'],
])

language('PHP', 'tests/ATest.php', (source) => `<?php\n${source}`, [
  [
    'reads PHPUnit',
    'class ATest extends TestCase {\n/** @test */\nfunction a() { $this->assertSame(1, f()); }\n#[Test] function b() { $this->markTestSkipped(); }\nfunction testC() { $this->markTestIncomplete(); }\nfunction testD() { $this->assertTrue(true); } }',
    'active skipped todo hollow',
  ],
  [
    'reads Pest',
    "it('a', fn () => expect(f())->toBe(1)); it('b', fn () => expect(f())->toBe(1))->skip(); it('c'); it('d', fn () => expect(true)->toBeTrue());",
    'active skipped todo hollow',
  ],
  [
    'obeys excluded groups',
    "it('a', fn () => expect(f())->toBe(1))->group('slow');",
    'excluded',
    { 'phpunit.xml': '<phpunit><groups><exclude><group>slow</group></exclude></groups></phpunit>' },
  ],
])

it('names the rows of a table that run', async () => {
  const { tests } = await inventoryOf({
    'a_test.go':
      'package a\nfunc TestA(t *testing.T) { for _, c := range []struct{ name string }{{"a"}, {name: "b"}} { t.Run(c.name, run) } }',
    'test_a.py':
      'import pytest\n@pytest.mark.parametrize("x", [1, pytest.param(2, marks=pytest.mark.skip)], ids=["a", "b"])\ndef test_a(x): assert x',
  })
  assert.deepEqual(
    tests.map(({ cases }) => cases),
    [['a', 'b'], ['a']],
  )
})

it('reports a file that does not parse, and still reads the others', async () => {
  const { tests, problems } = await inventoryOf({ 'test_a.py': 'def test_a(:\n', 'test_b.py': `\uFEFF${py}\r\n` })
  assert.deepEqual(
    problems.map(({ file }) => file),
    ['test_a.py'],
  )
  assert.equal(tests.find(({ file }) => file === 'test_b.py').state, 'active')
})
