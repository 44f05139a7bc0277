import assert from 'node:assert/strict'
import { test } from 'node:test'
import { readConfigLiterals } from '../../../src/verify/tavo/config-literals.ts'
import { config } from '../../support/tavo.ts'

const BRAND = 'Symbol.for("@tavojs/core/config/defined")'

test('reads literals through constants, spreads and type assertions', () => {
  for (const text of [
    config('pagesDir: `src/routes`'),
    `\ufeff${config('"pagesDir": "src/routes" as string').replaceAll('\n', '\r\n')}`,
    config('pagesDir', 'const pagesDir: string = "src/routes";'),
    config('pagesDir: "x", ...base', 'type T = object; const base = { pagesDir: "src/routes" } satisfies T;'),
    'import { defineConfig as d } from "@tavojs/core/config"; const c = d({ pagesDir: "src/routes" }); export { c as default }',
    `const c = { pagesDir: "src/routes" }; Object.defineProperty(c, ${BRAND}, { value: true }); export default c`,
    `export default { pagesDir: "src/routes", [${BRAND}]: true }`,
  ]) {
    const { values, computed, runsCode, problem } = readConfigLiterals(text)
    assert.deepEqual([values.pagesDir, computed, runsCode, problem], ['src/routes', [], false, undefined], text)
  }
})

test('takes no value as literal that code could have changed', () => {
  for (const text of [
    config('pagesDir: process.env.PAGES ?? "src/pages"'),
    config('pagesDir: "src/pages", ...other', 'import other from "./other";'),
    config('pagesDir: "src/pages", [key]: "x"', 'const key = "pagesDir";'),
    config('...base', 'const base = { pagesDir: "src/pages" }; base.pagesDir = "x";'),
    config('pagesDir', 'let pagesDir = "src/pages"; pagesDir = "x";'),
    config('get pagesDir() { return "x" }'),
    'export default wrap({ pagesDir: "src/pages" })',
    'export { default } from "./shared"',
  ]) {
    const { computed, runsCode } = readConfigLiterals(text)
    assert.ok(computed.includes('pagesDir') && runsCode, text)
  }
})

test('keeps the literal values beside a computed one', () => {
  const { values, computed } = readConfigLiterals(config('pagesDir: "a", plugins: [seo()]', 'import seo from "seo";'))
  assert.deepEqual([values.pagesDir, computed], ['a', ['plugins']])
})

test('names what is wrong with a config that cannot load', () => {
  assert.match(readConfigLiterals('export default { pagesDir: "a" }').problem.message, /defineConfig/)
  assert.match(readConfigLiterals('export const a = 1').problem.message, /no default export/)
  assert.equal(readConfigLiterals('\nexport default {').problem.line, 2)
  assert.match(readConfigLiterals(config('', 'throw new Error("no")')).problem.message, /throws/)
})
