import { bodies } from '../../support/languages.ts'

bodies(
  'a JavaScript claim that is always met',
  'tests/a.test.js',
  '',
  (body) => `it('a', () => { ${body} })`,
  {},
  {
    hollow: [
      'console.assert(f())',
      'expect(f() || true).toBe(true)',
      'const ok = f() || g() || true; assert.ok(ok, message())',
      'expect(f().length).toBeGreaterThanOrEqual(0)',
      'assert(rows.length >= 0)',
    ],
    active: [
      'expect(f() || g()).toBe(true)',
      'expect(f().length).toBeGreaterThanOrEqual(1)',
      'assert(rows.indexOf(1) >= 0)',
    ],
  },
)

bodies(
  'a Python claim that is always met',
  'tests/test_a.py',
  '',
  (body) => `def test_a(self): ${body}\n`,
  {},
  {
    hollow: ['assert len(rows) >= 0', 'self.assertGreaterEqual(len(rows), 0)'],
    active: ['assert len(rows) > 0', 'assert len(rows) - len(seen) >= 0'],
  },
)

bodies(
  'an expectation of gomock',
  'a_test.go',
  'package a\n',
  (body) => `func TestA(t *testing.T) { ${body} }\n`,
  {},
  {
    hollow: ['m.EXPECT().Get().Return(1).AnyTimes(); run(m)'],
    active: ['m.EXPECT().Get().Return(1); run(m)'],
  },
)

const SOFT = 'var softly = new SoftAssertions(); softly.assertThat(f()).isTrue();'
bodies(
  'a soft assertion in Java',
  'src/test/java/ATest.java',
  '',
  (body) => `class ATest { @Test void a() { ${body} } }`,
  {},
  {
    hollow: [SOFT],
    active: [`${SOFT} softly.assertAll();`, 'assertSoftly(softly -> softly.assertThat(f()).isTrue());'],
  },
)
