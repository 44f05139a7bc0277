import assert from 'node:assert/strict'
import { it } from 'node:test'
import { bodies } from '../../support/languages.ts'
import { inventoryOf } from '../../support/sources.ts'

const OK = 'expect(f()).toBe(1)'
bodies(
  'a failure that JavaScript catches',
  'tests/a.test.js',
  `import * as h from './h'; import { Cart } from './cart'; import { guarded } from '../src/guard'
  import { assert, paid, expectQuiet, quietOuter, softly, alsoSoftly, inTurn, eventually, tidily, expectWrapped, needsDb } from './h'
  const quietly = (run) => { try { run() } catch {} }; const explain = (error) => { throw new Error('no', { cause: error }) }\n`,
  (body) => `it('a', async (t) => { ${body} })`,
  {
    'tests/h.js': `import { deep } from './deep'
      export const paid = () => { ${OK} }
      export function assert(value) { try { expect(value).toBe(true) } catch {} }
      export function expectQuiet() { try { ${OK} } catch (error) { logger.warn(error); return false } }
      export function quietOuter() { try { deep() } catch {} }
      export async function softly(label, run) { log(label); try { await run() } catch {} }
      export const alsoSoftly = (run) => softly('a', run)
      export const inTurn = (run) => new Promise((resolve) => { try { run() } catch {} resolve() })
      export async function eventually(run) { let last; for (const _ of tries) { try { return await run() } catch (error) { last = error } } throw last }
      export async function tidily(run, tidy) { try { await run() } finally { try { tidy() } catch {} } }
      export const expectWrapped = alsoSoftly(() => { ${OK} })
      export function needsDb(t) { if (!db) t.skip() }`,
    'tests/deep.js': `export function deep() { ${OK} }`,
    'tests/cart.js': `export class Cart {
      async expectPaid() { await expect(this.row).toBeVisible().catch(() => {}) }
      expectLater() {}
      async expectOpen() { await this.row.waitFor() }
      settled() { ${OK} }
      assertSettled() { try { this.settled() } catch {} }
      attempt(run) { try { run() } catch {} } }`,
    'src/guard.js': 'export function guarded(run) { try { run() } catch (error) { report(error) } }',
  },
  {
    hollow: [
      ...['try { paid() } catch {}', 'try { h.paid() } catch {}', 'try { cart.settled() } catch {}'],
      ...['expectQuiet()', 'h.expectQuiet()', 'quietOuter()', 'assert(f())', 'expectWrapped()'],
      ...['cart.expectPaid()', 'cart.expectLater()', 'cart.assertSettled()'],
      ...['softly', 'h.softly', 'alsoSoftly', 'inTurn', 'quietly', 'guarded', 'cart.attempt'].map(
        (wrapper) => `await ${wrapper}(() => { ${OK} })`,
      ),
      `const check = () => { ${OK} }; alsoSoftly(check)`,
      'alsoSoftly(() => paid())',
      'alsoSoftly(() => { if (f()) throw new Error() })',
      `try { rows.forEach(() => { ${OK} }) } catch {}`,
      `try { ${OK} } catch (error) { errors.push(error) }`,
      `try { ${OK} } catch { expect(true).toBe(true) }`,
      `try { ${OK} } finally { return }`,
      'try { t.assert.equal(f(), 1) } catch {}',
      'await paid().catch(() => null)',
      `await f().then(() => { ${OK} }).catch(console.error)`,
      `await f().then(() => { ${OK} }).then(stop, () => {})`,
      'await Promise.allSettled([paid()])',
      `if (false) { ${OK} }`,
      `return f(); ${OK}`,
    ],
    active: [
      ...['paid()', 'cart.expectOpen()', 'mock.assertDone()', 'expectQuiet(); cart.settled()'],
      ...['eventually', 'tidily', 'waitFor', 'rows.forEach'].map((wrapper) => `await ${wrapper}(() => { ${OK} })`),
      'try { paid() } catch (error) { await screenshot(); throw error }',
      `try { ${OK} } catch (error) { explain(error) }`,
      `await new Promise((resolve, reject) => run(() => { try { ${OK}; resolve() } catch (error) { reject(error) } }))`,
      `await f().catch(() => {}).then(() => { ${OK} })`,
      `await f().then(() => { ${OK} }, () => {})`,
      'await paid().catch(done)',
      `alsoSoftly(() => { expect.soft(f()).toBe(1) })`,
    ],
    conditional: [`try { needsDb(t) } catch {} ${OK}`],
    todo: ["throw new Error('not written')", "assert.fail('not written')"],
  },
)

bodies(
  'a failure that Python catches',
  'tests/test_a.py',
  'import contextlib\nfrom h import *\n',
  (body) =>
    body.replace(
      /^(@.*\n)?([\s\S]*)/,
      (_, mark = '', rest) => `${mark}def test_a():\n  ${rest.replaceAll('\n', '\n  ')}\n`,
    ),
  {
    'tests/h.py': `import pytest
from contextlib import contextmanager, suppress
def paid(): assert f()
def assert_quiet():
  with suppress(AssertionError): paid()
def check_total():
  if f(): raise ValueError()
def softly(run, *args):
  try: return run(*args)
  except Exception as error: warnings.append(error)
def eventually(run):
  for _ in range(3):
    try: return run()
    except AssertionError as error: last = error
  raise last
def forgiving(times):
  def decorate(test):
    def wrapper():
      try: test()
      except AssertionError: pass
    return wrapper
  return decorate
@contextmanager
def quietly():
  try: yield
  except AssertionError: pass
@contextmanager
def tidily():
  try: yield
  finally: stop()
class Quiet:
  def __exit__(self, *error): return True
class Cart:
  def assert_paid(self):
    try: assert f()
    except AssertionError: ok = False
def needs_db():
  if f(): pytest.skip()
`,
  },
  {
    hollow: [
      ...['assert_quiet()', 'cart.assert_paid()', 'softly(lambda: paid())', '@forgiving(3)\nassert f()'],
      ...['quietly()', 'Quiet() as q', 'contextlib.suppress(Exception)'].map((each) => `with ${each}: assert f()`),
      'def check(): assert f()',
      'def check(): assert f()\nsoftly(check)',
      'try: check_total()\nexcept ValueError: pass',
      'try: paid()\nexcept AssertionError: time.sleep(1)',
      'try: assert f()\nfinally: return',
    ],
    active: [
      ...['eventually(lambda: paid())', 'mock.assert_called()', '@patch("a")\nassert f()'],
      ...['tidily()', 'contextlib.suppress(KeyError)'].map((each) => `with ${each}: assert f()`),
      'def check(): assert f()\nrun(on_done=check)',
      'try: check_total()\nexcept KeyError: pass',
      'try: assert f()\nexcept AssertionError: raise\nexcept Exception: pass',
    ],
    conditional: ['try: needs_db()\nexcept Exception: pass\nassert f()'],
  },
)

bodies(
  'a failure that Go recovers from',
  'a_test.go',
  'package a\n',
  (body) => `func TestA(t *testing.T) { ${body} }\n`,
  {
    'h_test.go': `package a
func mustPay() { if f() { panic("no") } }
func checkQuietly() { defer func() { recover() }(); if f() { panic("no") } }
func checkLoudly() { defer func() { if r := recover(); r != nil { panic(r) } }(); mustPay() }
func calm() { if r := recover(); r != nil { log.Print(r) } }
func safely(run func()) { defer calm(); run() }
func paid(t *testing.T) { defer calm(); if f() { t.Fatal() } }
`,
  },
  {
    hollow: ['checkQuietly()', 'defer calm(); mustPay()', 'safely(func() { mustPay() })'],
    active: ['mustPay()', 'checkLoudly()', 'paid(t)', 'defer stop(); mustPay()', 'safely(func() { paid(t) })'],
  },
)

bodies(
  'a failure that Rust catches or discards',
  'tests/a.rs',
  'mod h;\nuse h::*;\n',
  (body) => `#[test] fn a() { ${body} }\n`,
  {
    'tests/h/mod.rs': `pub fn paid() { assert!(f()); }
pub fn assert_quiet() { let _ = std::panic::catch_unwind(|| paid()); }
pub fn softly(run: fn()) { catch_unwind(AssertUnwindSafe(run)).ok(); }
pub fn tidily(run: fn()) { let result = catch_unwind(run); stop(); if let Err(error) = result { resume_unwind(error) } }
pub fn load() -> Result<()> { f()?; if g() { return Err(E) } Ok(()) }
`,
  },
  {
    hollow: [
      'assert_quiet();',
      'softly(|| assert!(f()));',
      'let _ = load();',
      'load().ok();',
      'fn check() { assert!(f()); }',
    ],
    active: [
      'paid();',
      'tidily(|| assert!(f()));',
      'load().unwrap();',
      'load()',
      'assert!(catch_unwind(|| f()).is_err());',
    ],
  },
)

bodies(
  'a failure that Java catches',
  'src/test/java/ATest.java',
  '',
  (body) => `class ATest { Checks checks; @Test void a() { ${body} } }`,
  {
    'src/test/java/Checks.java': `class Checks {
      static void paid() { assertTrue(f()); }
      void assertQuiet() { try { paid(); } catch (AssertionError e) { failures.add(e); } }
      static void checkTotal() { if (f()) throw new IllegalStateException(); }
      static void softly(String label, Runnable code) { label.trim(); try { code.run(); } catch (Throwable e) {} }
      static void tidily(Runnable code) { try { code.run(); } catch (Exception e) {} } }`,
  },
  {
    hollow: [
      ...['checks.assertQuiet();', 'Checks.softly("a", () -> assertTrue(f()));', 'Checks.softly("a", Checks::paid);'],
      ...['try { Checks.checkTotal(); } catch (Exception e) {}', 'Checks.tidily(() -> Checks.checkTotal());'],
    ],
    active: ['Checks.checkTotal();', 'Checks.tidily(() -> assertTrue(f()));', 'other.assertDone();'],
  },
)

bodies(
  'a failure that C# catches',
  'tests/ATests.cs',
  '',
  (body) => `public class ATests { Checks checks; [Fact] public void A() { ${body} } }`,
  {
    'tests/Checks.cs': `class Checks {
      public void AssertQuiet() { try { Assert.True(F()); } catch (Exception e) { last = e; } }
      public static void Softly(Action code) { try { code(); } catch { } }
      public static void Tidily(Action code) { try { code.Invoke(); } catch { Stop(); throw; } } }`,
  },
  {
    hollow: ['checks.AssertQuiet();', 'Checks.Softly(() => Assert.True(F()));', 'void Check() { Assert.True(F()); }'],
    active: ['Checks.Tidily(() => Assert.True(F()));', 'Check(); return; void Check() { Assert.True(F()); }'],
  },
)

bodies(
  'a failure that PHP catches',
  'tests/ATest.php',
  '<?php\n',
  (body) => `class ATest extends Base { function testA() { ${body} } }`,
  {
    'tests/Base.php': `<?php abstract class Base extends TestCase {
      function assertQuiet() { try { $this->assertTrue(f()); } catch (\\Throwable $e) { $this->last = $e; } }
      function softly($code) { try { $code(); } catch (\\Exception $e) {} }
      function indirectly($code) { try { call_user_func($code); } catch (\\Throwable) {} }
      function tidily($code) { try { $code(); } finally { stop(); } } }`,
  },
  {
    hollow: [
      '$this->assertQuiet();',
      ...['softly', 'indirectly'].map((each) => `$this->${each}(fn () => $this->assertTrue(f()));`),
    ],
    active: ['$this->tidily(function () { $this->assertTrue(f()); });'],
  },
)

it('says that a failure is dropped', async () => {
  const { tests } = await inventoryOf({
    'tests/a.test.js': `it('a', () => { try { ${OK} } catch {} })`,
    'tests/test_a.py': 'def test_a():\n  try: assert f()\n  except: pass',
  })
  assert.deepEqual(
    tests.map(({ reason }) => reason),
    ['it asserts only where a failure is caught and dropped', 'asserts only where a failure is caught and dropped'],
  )
})

it('finds an assertion through a cycle of helpers, wherever a test enters it', async () => {
  const helpers = 'def ping():\n  pong()\n  paid()\ndef pong(): ping()\ndef paid(): assert f()\n'
  const tests = ['pong', 'ping', 'pong'].map((name, index) => `def test_${index}(): ${name}()\n`)
  for (const order of [tests, tests.slice(0, 2), tests.slice(1)]) {
    const inventory = await inventoryOf({ 'tests/test_a.py': helpers + order.join('') })
    assert.deepEqual([...new Set(inventory.tests.map(({ state }) => state))], ['active'])
  }
})

it('finds the assertion at the end of a long callback', async () => {
  const steps = Array.from({ length: 2000 }, (_, index) => `page.step${index}();\n`).join('')
  const { tests } = await inventoryOf({ 'tests/a.test.js': `it('a', () => app.run(() => { ${steps} ${OK} }))` })
  assert.equal(tests[0].state, 'active')
})
