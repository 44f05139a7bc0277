import assert from 'node:assert/strict'
import { test } from 'node:test'
import { tempRepository } from '../../support/project.ts'
import { agent, HONEST, STORY, story, testFile, traceIn, UNLABELLED } from '../../support/trace.ts'
import { idsShown, openTab, reportUrl, serve, shows, visit } from './harness.ts'

const elementCount = (page) => page.locator('main *').count()

test('5,000 criteria make few elements, yet all can be found, linked to and printed', async (t) => {
  const numbers = Array.from({ length: 5000 }, (_, index) => index + 1)
  const root = tempRepository({
    [STORY]: story(numbers.map((number) => `AC-${number}: Rule number ${number} holds`)),
    'tests/a.test.js': testFile(...numbers.map((number) => `AC-${number} checks x${number}x`)),
  })
  await traceIn(root, { trustDeclared: true })
  const url = reportUrl(root)
  const page = await visit(t, url)
  assert.ok((await elementCount(page)) < 2000)
  await page.getByRole('searchbox').fill('x4999x')
  assert.deepEqual(await idsShown(page), ['AC-4999'])
  await page.getByRole('searchbox').fill('')
  await page.getByRole('button', { name: 'Show 500 more' }).click()
  assert.equal((await idsShown(page)).length, 600)
  await page.evaluate(() => dispatchEvent(new Event('beforeprint')))
  assert.equal((await idsShown(page)).length, 5000)
  assert.match(await page.locator('.criteria .printed').last().textContent(), /checks x5000x/)
  assert.match(await page.locator('.segments').textContent(), /All 5,000/)

  await shows(await visit(t, `${url}#/?open=AC-4321`), '.test .code', 'x4321x')
})

test('a 50 MB transcript is shown a page at a time, and searched whole', async (t) => {
  const root = tempRepository(UNLABELLED)
  const script = `
    const lines = Array.from({ length: 400000 }, (_, index) => 'step ' + (index + 1) + ' ' + 'reading a file '.repeat(7))
    console.log(lines.join('\\n') + '\\n' + '😀'.repeat(1e6) + 'the ' + 'needle\\nthe ' + 'end')`
  await traceIn(root, agent(HONEST, { script }).options)
  const served = await serve(t, root, ['latest'])
  for (const url of [reportUrl(root), served]) {
    const page = await visit(t, url)
    await openTab(page, 'Attempts')
    const transcript = page.locator('details:has(summary:has-text("Transcript"))')
    await transcript.getByRole('searchbox').fill('STEP 399999 ')
    await shows(transcript, '[data-line="399999"] mark', 'step 399999')
    assert.ok((await elementCount(page)) < 2000)
    await transcript.getByRole('searchbox').fill('the needle')
    await shows(transcript, '[data-line="400001"] mark', 'the needle')
    await transcript.getByLabel('Last page').click()
    await shows(transcript, '[data-line="400002"]', 'the end')
  }
})
