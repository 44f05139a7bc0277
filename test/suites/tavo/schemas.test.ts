// TAVO_SCHEMAS names a folder with the schemas that @tavojs/cli publishes.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import Ajv from 'ajv/dist/2020.js'
import { TASKS } from '../../../src/verify/tavo/api-cards.ts'
import { repositoryRoot, writeFiles } from '../../support/project.ts'
import { create, hash, PAGE, plan, remove, replace, tavo, tempApp } from '../../support/tavo.ts'

const NAMES = ['diagnostic', 'protocol', 'context', 'change-plan', 'change-receipt']
assert.ok(process.env.TAVO_SCHEMAS, 'Set TAVO_SCHEMAS to the folder of the published schemas.')

function validators(folder, specFolder) {
  const ajv = new Ajv({ strict: false })
  const read = (...path) => JSON.parse(fs.readFileSync(join(...path), 'utf8'))
  const spec = read(specFolder, 'generator-spec.schema.json')
  // As published, this keyword has no properties beside it, and so rejects every spec.
  delete spec.$defs?.spec?.additionalProperties
  const compiled = NAMES.map((name) => [name, ajv.compile(read(folder, `${name}-v1.schema.json`))])
  return { ...Object.fromEntries(compiled), spec: ajv.compile(spec) }
}
const both = [
  validators(process.env.TAVO_SCHEMAS, process.env.TAVO_SCHEMAS),
  validators(join(repositoryRoot, 'schemas'), repositoryRoot),
]

function assertFits(name, value, expected = true) {
  for (const { [name]: validate } of both) {
    assert.equal(validate(value), expected, `${name}: ${JSON.stringify(validate.errors)} in ${JSON.stringify(value)}`)
  }
}

test('every envelope, receipt and context fits the published schemas and ours', () => {
  const root = tempApp({
    'src/styles.css': null,
    'src/pages/[a.tsx': 'export default (',
    'src/pages/b.tsx': `import "react";\n${PAGE}`,
    'plan.json': JSON.stringify(plan(create('a'), { kind: 'generate', spec: { kind: 'feature', name: 'cart' } })),
    'spec.json': '[{"kind": "page"}]',
  })
  const lines = [
    ...['--dry-run', '', '', '--dryrun'].map((flag) => `change --from-json plan.json ${flag}`),
    ...TASKS.map((task) => `agent-context --task ${task} --target /cart`),
    ...['', '--detail full', '--task none'].map((flags) => `agent-context ${flags}`),
    ...['route /cart', 'components cart', 'store cart', 'file a', 'api Seo', 'plugins', '', 'route /none'].map(
      (words) => `inspect ${words}`,
    ),
    ...['--smoke', '--receipt receipt.json', '--receipt plan.json', '--spec spec.json', '--files a,b'].map(
      (flags) => `verify ${flags}`,
    ),
    ...['--validate-spec spec.json', '--from-json spec.json --dry-run', '404 --dry-run', 'error'].map(
      (words) => `generate ${words}`,
    ),
    ...['routes', 'inventory', 'info', 'check', 'doctor', 'doctor --fix-dry-run', 'doctor --fix', 'build', 'unknown'],
  ]
  for (const line of lines) {
    const { status, stdout } = tavo(root, [...line.split(' ').filter(Boolean), '--json'])
    const envelope = JSON.parse(stdout)
    assertFits('protocol', envelope)
    assert.equal(status, envelope.ok ? 0 : 1, line)
    assert.equal(envelope.ok, !envelope.diagnostics.some(({ level }) => level === 'error'), line)
    if (envelope.command === 'change') assertFits('change-receipt', envelope.data)
    if (envelope.command === 'agent-context' && envelope.data) assertFits('context', envelope.data)
    if (envelope.data?.transaction === 'committed') writeFiles(root, { 'receipt.json': stdout })
  }
})

test('our schemas of plans and specs accept and reject as the published ones do', () => {
  const fix = { kind: 'apply-fix', file: 'a', diagnosticCode: 'x' }
  const fixes = [
    { ...fix, expectedMissing: true },
    { ...fix, expectedSha256: hash('') },
  ]
  assertFits(
    'change-plan',
    plan(create('a'), remove('b', ''), replace('c', '', [1, 1, 1, 1], ''), ...fixes, { kind: 'generate', spec: [] }),
  )
  for (const operation of [
    fix,
    { ...fixes[0], ...fixes[1] },
    { ...create('a'), more: 1 },
    replace('c', '', [0, 1, 1, 1], ''),
  ]) {
    assertFits('change-plan', plan(operation), false)
  }
  assertFits('spec', [
    { kind: '404' },
    { kind: 'layout' },
    { kind: 'feature', name: 'a', parts: ['page'], shape: 'a,b' },
  ])
  for (const spec of [{ kind: 'page' }, { kind: 'page', name: 'a', seo: 'false' }, { kind: 'other' }])
    assertFits('spec', spec, false)
})
