import assert from 'node:assert/strict'
import { it } from 'node:test'
import { language } from '../../support/languages.ts'
import { inventoryOf } from '../../support/sources.ts'

const py = 'def test_a(): assert f()'
const addopts = (options) => ({ 'pytest.ini': `[pytest]\naddopts = ${options}\n` })
const hook = (body) => ({
  'conftest.py': `import pytest\ndef pytest_collection_modifyitems(items):\n  for item in items:\n    ${body}`,
})
const pyTests = (...bodies) =>
  bodies.map((body, n) => `def test_${n}():\n  ${body.replaceAll('\n', '\n  ')}`).join('\n')
const pyOther = 'def check_a(): assert f()\ndef check_b(): check_c()\ndef check_c(): assert f()'

language('Python idioms', 'tests/test_a.py', (source) => `import pytest\n${source}\n`, [
  [
    'sees through a local that only holds a literal',
    pyTests(
      'ok = True\nassert ok',
      'a = 1\nb = 1\nassert a == b',
      'n = 0\nn += f()\nassert n',
      'a = 1\nassert f() == a',
      'seen = []\nf(seen)\nassert seen',
      'if f():\n  ok = True\nassert ok',
    ),
    'hollow hollow active active active active',
  ],
  [
    'does not count an assertion whose failure is dropped',
    pyTests(
      ...['AssertionError: pass', 'Exception as e: print(e)', 'KeyError: pass', 'Exception: raise'].map(
        (handler) => `try: assert f()\nexcept ${handler}`,
      ),
    ),
    'hollow hollow active active',
  ],
  [
    'takes giving up for a skip, but not a return that is the pass',
    pyTests(
      'if not which("x"): return\nassert f()',
      'try: import x\nexcept ImportError: return\nassert f()',
      'try: f()\nexcept KeyError: return\npytest.fail()',
      'assert f()\nif g(): return\nassert h()',
    ),
    'conditional conditional active active',
  ],
  ['takes a kept answer for no assertion', pyTests('x = should_retry(1)', 'x = assert_ok(1)'), 'hollow active'],
  ['obeys --ignore', py, 'excluded', addopts('--ignore=tests')],
  [
    'obeys --deselect',
    `${py}\ndef test_b(): assert f()`,
    'excluded active',
    addopts('--deselect tests/test_a.py::test_a'),
  ],
  [
    'obeys a hook that skips',
    `@pytest.mark.slow\n${py}\ndef test_b(): assert f()`,
    'conditional active',
    hook('if "slow" in item.keywords: item.add_marker(pytest.mark.skip)'),
  ],
  [
    'obeys a marker that a hook adds',
    `def test_live(): assert f()\n${py}`,
    'excluded active',
    { ...hook('if "live" in item.nodeid: item.add_marker(pytest.mark.slow)'), ...addopts('-m "not slow"') },
  ],
  ['obeys python_functions', pyOther, 'active active', { 'pytest.ini': '[pytest]\npython_functions = check_*' }],
  ['leaves out other names by default', pyOther, 'excluded excluded'],
  [
    'obeys python_classes',
    'class DescribeA:\n  def test_a(self): assert f()\nclass TestB:\n  def test_b(self): assert f()',
    'active excluded',
    { 'pytest.ini': '[pytest]\npython_classes = Describe' },
  ],
  ['accepts defaults of type parameters', `class A[T = str]: pass\n${py}`, 'active'],
])

const goTests = (...bodies) => bodies.map((body, n) => `func Test${n}(t *testing.T) { ${body} }`).join('\n')
language('Go idioms', 'a_test.go', (source) => `package a\nimport "github.com/stretchr/testify/assert"\n${source}\n`, [
  [
    'takes giving up for a skip, but not the end of a wait or of a failure',
    goTests(
      'if !up() { t.Log("no"); return }; assert.True(t, f())',
      'for range 3 { if f() { return } }; t.Fatal()',
      'if f() { t.Error(); return }',
      'if !assert.True(t, f()) { return }',
    ),
    'conditional active active active',
  ],
  [
    'sees through a local that only holds a literal',
    goTests(
      'ok := true; assert.True(t, ok)',
      'ok := false; f(&ok); assert.True(t, ok)',
      'n := 0; f(func() { n++ }); assert.Equal(t, 1, n)',
    ),
    'hollow active active',
  ],
  ['accepts new of a value', goTests('assert.True(t, f(new(1 + 2)))'), 'active'],
])

const rustTests = (...bodies) => bodies.map((body, n) => `#[test] fn t${n}() { ${body} }`).join('\n')
const crate = (lib, more) => ({ 'Cargo.toml': '[package]\nname = "a"', 'src/lib.rs': `mod a;\n${lib}`, ...more })
language('Rust idioms', 'src/a.rs', (source) => source, [
  [
    'follows helpers that only a test build has, in any file',
    rustTests('crate::ui();', 'crate::fixtures::same(f());', 'crate::run();'),
    'active active hollow',
    crate('#[cfg(test)] mod fixtures;\n#[cfg(test)] fn ui() { t.compile_fail("x"); }\nfn run() { assert!(f()); }', {
      'src/fixtures.rs': 'pub fn same(x: u8) { assert_eq!(x, 1); }',
    }),
  ],
  [
    'does not take the checks of the product for those of the test',
    `fn parse() { f().unwrap(); }\n#[cfg(test)] mod t { fn ok() { assert!(f()); }\n${rustTests('parse();', 'ok();')} }`,
    'hollow active',
  ],
  [
    'counts unwrap, unless a tautology shows that it only sets up',
    rustTests(
      'f().unwrap();',
      'f().unwrap(); assert!(true);',
      'let ok = true; assert!(ok);',
      'if f() { return Err(e); }',
    ),
    'active hollow hollow active',
  ],
  [
    'takes giving up for a skip',
    rustTests(
      'f().unwrap(); let Some(d) = db() else { eprintln!("no"); return; }; assert!(d.ok());',
      'let d = match db() { Ok(d) => d, Err(_) => return }; assert!(d.ok());',
    ),
    'conditional conditional',
  ],
  [
    'reads rstest, test_case and cfg_attr',
    [
      '#[rstest] #[case(1)]',
      '#[test_case(1 ; "one")]',
      '#[test] #[cfg_attr(windows, ignore)]',
      '#[test] #[cfg_attr(miri, ignore)]',
    ]
      .map((marks, n) => `${marks} fn t${n}() { assert!(f()); }`)
      .join('\n'),
    'active active conditional active',
  ],
  [
    'ignores one case of rstest',
    '#[rstest] #[ignore] #[case(1)] #[case(2)] fn a() { assert!(f()); } #[rstest] #[ignore] #[case(1)] fn b() { assert!(f()); }',
    'active skipped',
  ],
  [
    'accepts snapshots and safe items',
    `unsafe extern "C" { safe fn f(); }\n${rustTests('let s = str![[r"a"]]; assert!(f(s));')}`,
    'active',
  ],
])

const javaTests = (...bodies) => bodies.map((body, n) => `@Test void t${n}() { ${body} }`).join('\n')
const ok = '{ assertTrue(f()); }'
const surefire = (settings) => ({
  'pom.xml': `<project><build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><configuration>${settings}</configuration></plugin></plugins></build></project>`,
})
const suite = (test) => ({
  ...surefire('<suiteXmlFiles><suiteXmlFile>testng.xml</suiteXmlFile></suiteXmlFiles>'),
  'testng.xml': `<!DOCTYPE suite SYSTEM "testng-1.0.dtd"><suite><test>${test}</test></suite>`,
})
const testng = `@Test(groups = "slow") void a() ${ok} @Test void b() ${ok} @Test(enabled = false) void c() ${ok}`
const gradle = (task) => ({ 'build.gradle': `test {\n  ${task}\n}\n` })
language('Java idioms', 'src/test/java/p/ATest.java', (source) => `package p;\nclass ATest extends B { ${source} }`, [
  [
    "tells the product's methods from assertions",
    javaTests(
      'auth.verifyEmail(x);',
      'policy.shouldRetry();',
      'then(repo);',
      'verify(repo).save();',
      'then(repo).should().save();',
      'steps.verifyComplete();',
    ),
    'hollow hollow hollow active active active',
  ],
  [
    'knows which catch drops a failure',
    javaTests(
      ...['Throwable', 'Exception'].map((type) => `try ${ok} catch (${type} e) { e.printStackTrace(); }`),
      'try { f(); fail(); } catch (Exception e) {}',
    ),
    'hollow active active',
  ],
  [
    'does not take a field for a settled local',
    javaTests('n = 0; f(); assertEquals(0, n);', 'int n = 0; assertEquals(0, n);'),
    'active hollow',
  ],
  [
    'follows a page object that a base class holds',
    javaTests('page.showsTotal();'),
    'active',
    {
      'src/test/java/p/B.java': 'package p; class B { Page page; }',
      'src/test/java/p/Page.java': `package p; class Page { void showsTotal() ${ok} }`,
    },
  ],
  [
    'obeys the groups of a suite file',
    testng,
    'excluded active skipped',
    suite('<groups><run><exclude name="sl.*"/></run></groups><packages><package name="p.*"/></packages>'),
  ],
  [
    'obeys the methods of a suite file',
    testng,
    'active excluded skipped',
    suite('<classes><class name="p.ATest"><methods><include name="a"/></methods></class></classes>'),
  ],
  [
    'leaves out a class that no suite lists',
    testng,
    'excluded excluded skipped',
    suite('<classes><class name="p.Other"/></classes>'),
  ],
  [
    "obeys Gradle's tags",
    `@Test @Tag("slow") void a() ${ok} @Test void b() ${ok}`,
    'excluded active',
    gradle("useJUnitPlatform { excludeTags 'slow' }"),
  ],
  [
    "obeys Gradle's filters",
    `@Test void a() ${ok} @Test void b() ${ok}`,
    'excluded active',
    gradle("filter { excludeTestsMatching '*ATest.a' }"),
  ],
  ['obeys a Gradle task that is off', `@Test void a() ${ok}`, 'excluded', gradle('enabled = false')],
  [
    'takes the tags of a composed annotation',
    `@Slow @Test void a() ${ok} @Test void b() ${ok}`,
    'excluded active',
    {
      ...surefire('<excludedGroups>slow</excludedGroups>'),
      'src/test/java/p/Slow.java': 'package p; @Tag("slow") @interface Slow {}',
    },
  ],
  [
    'accepts newer patterns and constructors',
    `ATest() { f(); super(1); } ${javaTests('assertTrue(o instanceof a.P(var x));')}`,
    'active',
  ],
])

const facts = (...bodies) => bodies.map((body, n) => `[Fact] public void T${n}() { ${body} }`).join('\n')
const fact = '{ Assert.True(F()); }'
const categories = `[Fact, Trait("Category", "Slow")] void A() ${fact} [Test, Category("Slow")] void B() ${fact} [Fact] void C() ${fact}`
const project = (properties) => ({
  'tests/A.csproj': `<Project><PropertyGroup>${properties}</PropertyGroup></Project>`,
})
language('C# idioms', 'tests/ATests.cs', (source) => `public class ATests { ${source} }`, [
  [
    'follows extension methods of any spelling',
    facts('x.was_sent();', 'x.did_not_receive(y);', 'x.should_be_fine();'),
    'active active hollow',
    {
      'tests/X.cs': `static class X { static void was_sent(this object x) ${fact} static void should_be_fine(this object x) { } }`,
    },
  ],
  [
    "tells the product's methods from assertions",
    facts(
      '_auth.VerifyEmail(x);',
      'var r = p.ShouldRetry();',
      'repo.Verify(x => x.Save());',
      'var e = act.ShouldThrow<E>();',
    ),
    'hollow hollow active active',
  ],
  ['takes giving up for a skip', facts('if (!_db.IsUp) return; Assert.True(F());'), 'conditional'],
  [
    'does not count an assertion whose failure is dropped',
    facts(`try ${fact} catch { }`, `try ${fact} catch (IOException) { }`),
    'hollow active',
  ],
  ['leaves out MSTest methods outside a test class', `[TestMethod] public void A() ${fact}`, 'excluded'],
  [
    'obeys the run settings that the project names',
    categories,
    'excluded excluded active',
    {
      ...project('<RunSettingsFilePath>$(MSBuildProjectDirectory)\\..\\.runsettings</RunSettingsFilePath>'),
      '.runsettings':
        '<RunSettings><RunConfiguration><TestCaseFilter>(Category != Slow) &amp; ATests</TestCaseFilter></RunConfiguration></RunSettings>',
    },
  ],
  [
    "obeys the project's filter",
    categories,
    'active active excluded',
    project('<VSTestTestCaseFilter>Category=Slow|Name=X</VSTestTestCaseFilter>'),
  ],
  ['accepts newer assignments and collections', facts('a?.B = 1; Assert.Equal([[], [1]], F());'), 'active'],
])

const pest = "it('a', fn () => expect(f())->toBe(1));"
const noSlow = { 'phpunit.xml': '<phpunit><groups><exclude><group>slow</group></exclude></groups></phpunit>' }
const pestFile = (code) => ({ 'tests/Pest.php': `<?php\n${code}` })
language('PHP idioms', 'tests/Feature/ATest.php', (source) => `<?php\n${source}`, [
  [
    'takes the groups of its folder',
    pest,
    'excluded',
    { ...noSlow, ...pestFile("uses()->group('slow')->in('Feature');") },
  ],
  [
    'takes no groups of another folder',
    pest,
    'active',
    { ...noSlow, ...pestFile("pest()->group('slow')->in('Unit');") },
  ],
  ['takes the groups of its file', `pest()->group('slow');\n${pest}`, 'excluded', noSlow],
  [
    'obeys the hooks of its folder',
    pest,
    'conditional',
    pestFile('pest()->beforeEach(function () { if (x()) $this->markTestSkipped(); })->in(__DIR__);'),
  ],
  [
    'follows the helpers of its test case',
    "it('a', function () { $this->hasTotal(); });",
    'active',
    {
      ...pestFile("pest()->extend(Tests\\Base::class)->in('Feature');"),
      'tests/Base.php': '<?php namespace Tests; class Base { function hasTotal() { $this->assertTrue(f()); } }',
    },
  ],
  [
    'tells seeding from seeing, and counts claims about a namespace',
    "it('a', function () { $this->seed(); }); it('b', function () { $this->see('x'); }); it('c', function () { expect('App')->toUseStrictTypes(); });",
    'hollow active active',
  ],
  [
    'accepts asymmetric visibility',
    `class A { function __construct(public private(set) int $b) {} }\n${pest}`,
    'active',
  ],
])

it('reads titles and tags in each language', async () => {
  const { tests } = await inventoryOf({
    'ATest.java': `class ATest { @Test @DisplayName("AC1: a") @Tag("x") void a() ${ok} }`,
    'ATest.php': "<?php class ATest extends TestCase { #[Test, TestDox('AC1: a'), Group('x')] function a() {} }",
    'ATests.cs': `class ATests { [Fact(DisplayName = "AC1: a"), Trait("AC", "33")] void A() ${fact} }`,
    'test_a.py': `import pytest\n@pytest.mark.story("4.2")\n${py}`,
  })
  assert.deepEqual(
    tests.map(({ title, tags }) => [title, ...tags]),
    [
      ['AC1: a', 'x'],
      ['AC1: a', 'x'],
      ['AC1: a', 'AC: 33'],
      ['test_a', 'story: 4.2'],
    ],
  )
})

it('keeps the words of a file whose syntax had to be rewritten for the grammar', async () => {
  const { tests } = await inventoryOf({
    'ATests.cs': 'class A { [Fact(DisplayName = "params x, []; y")] void A() { a?.B = 1; } }',
  })
  assert.equal(tests[0].title, 'params x, []; y')
})

it('knows the helpers that a test file imports', async () => {
  const inventory = await inventoryOf({
    'tests/test_a.py': `from helpers import ok\nimport app\n${py}`,
    'tests/helpers.py': 'def ok(): pass',
    'tests/conftest.py': '',
    'app.py': '',
    'tests/ATests.cs': `class ATests { ${facts('x.is_fine();')} }`,
    'tests/X.cs': 'static class X { static void is_fine(this object x) { } }',
  })
  const helpersOf = async (file) => (await inventory.helpersOf(file)).map(({ path }) => path)
  assert.deepEqual(await helpersOf('tests/test_a.py'), ['tests/conftest.py', 'tests/helpers.py'])
  assert.deepEqual(await helpersOf('tests/ATests.cs'), ['tests/X.cs'])
})
