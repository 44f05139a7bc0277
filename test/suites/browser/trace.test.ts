import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { git, teaJson, tempRepository, writeFiles } from '../../support/project.ts'
import {
  agent,
  full,
  HONEST,
  LABELLED,
  LIVE,
  liveFile,
  STORY,
  story,
  testFile,
  traceIn,
  UNLABELLED,
} from '../../support/trace.ts'
import { idsShown, openTab, reportUrl, serve, shows, visit } from './harness.ts'

const root = tempRepository({
  ...LABELLED,
  [STORY]: story([
    'AC-1: A tenant can be exported (P0)',
    'AC-2: Other tenants are left out',
    'AC-3: It is audited (P0)',
  ]),
  '_bmad-output/test-artifacts/gate-waivers.md': '## W-1: Ship without the audit\n\n- **Covers:** AC-3 (P0)\n',
})
writeFiles(root, { [LIVE]: liveFile('0'.repeat(40), ['AC-2', 'pass']) })
const failing = (await traceIn(root, { trustDeclared: true })).run.id
writeFiles(root, { 'tests/c.test.js': testFile('AC-3 writes an audit line'), [LIVE]: null })
git(root, 'add', 'tests')
const passing = (await traceIn(root, { trustDeclared: true })).run.id
const report = reportUrl(root, failing)

test('a report opens offline to the gate, its reasons, the thresholds, waivers and live evidence', async (t) => {
  const page = await visit(t, report)
  assert.equal(await page.locator('.lead > .badge').textContent(), 'FAIL')
  await shows(page, '.reasons', '1 of 2 P0 criteria are covered')
  await shows(page, '.bar.bad', /P0.*1 of 2 \(50%\).*Not met · needs 100%/)
  await shows(page, '.replay', 'Replayed')
  await openTab(page, 'Waivers 1')
  await shows(page, 'tr', /W-1.*Ship without the audit.*invalid/)
  await openTab(page, 'Live 1')
  await shows(page, 'tr', /LIVE-0.*AC-2.*(stale|unverifiable)/)
})

test('paper gets the tests of each criterion and the other tabs of the result', async (t) => {
  const page = await visit(t, report)
  await page.pdf()
  await page.emulateMedia({ media: 'print' })
  assert.match(await page.locator('main').innerText(), /AC-1 exports a tenant \(tests\/a\.test\.js:4\).*W-1.*LIVE-0/s)
})

test('search and filters narrow the matrix, and survive a reload', async (t) => {
  const page = await visit(t, report)
  await page.getByRole('searchbox').fill('LEAVES b.test')
  assert.deepEqual(await idsShown(page), ['AC-2'])
  await page.getByRole('searchbox').fill('')
  await page.getByLabel('priority', { exact: true }).selectOption('P0')
  assert.deepEqual(await idsShown(page), ['AC-1', 'AC-3'])
  await page.getByRole('button', { name: 'Gaps' }).click()
  await page.reload()
  await shows(page, '.count', '1 of 3')
  assert.deepEqual(await idsShown(page), ['AC-3'])
})

test('a search survives a reload, even if it hides the criterion that was open', async (t) => {
  const page = await visit(t, `${report}#/?open=AC-1`)
  await page.getByRole('searchbox').fill('audited')
  await page.waitForURL(/q=audited/)
  await page.reload()
  await shows(page, '.count', '1 of 3')
  assert.equal(await page.getByRole('searchbox').inputValue(), 'audited')
  assert.deepEqual(await idsShown(page), ['AC-3'])
})

test('a criterion that was closed stays closed when the filters change', async (t) => {
  const page = await visit(t, `${report}#/?open=AC-1`)
  await shows(page, 'dl', /Known from.*Declared.*Priority.*P0.*Source.*\.md:\d/)
  await page.locator('.criteria summary').first().click()
  await page.waitForURL((url) => !url.hash.includes('open'))
  await page.getByRole('button', { name: 'Covered' }).click()
  assert.deepEqual(await idsShown(page), ['AC-1', 'AC-2'])
  assert.equal(await page.locator('details[open]').count(), 0)
})

test('the keyboard alone reaches the frozen source of a test', async (t) => {
  const page = await visit(t, report)
  await page.keyboard.press('/')
  await page.keyboard.type('tenant')
  for (const key of ['ArrowDown', 'j', 'k', 'Enter']) await page.keyboard.press(key)
  await page.locator('.test .code').waitFor()
  assert.deepEqual(await page.locator('.test .code > div').allTextContents(), [
    'test("AC-1 exports a tenant", () => {',
    '  assert.equal(run(), 1)',
    '})',
  ])
  for (const key of ['Tab', 'Enter']) await page.keyboard.press(key)
  await shows(page, 'dialog .code', 'exports twice')
  await page.keyboard.press('Escape')
  await page.locator('dialog').waitFor({ state: 'detached' })
  assert.equal(await page.evaluate(() => document.activeElement.textContent), 'tests/a.test.js:4')
})

test('tea ui lists history with a chart, and compares two runs', async (t) => {
  const served = await serve(t, root)
  const page = await visit(t, served)
  await shows(page, '.chart', 'from 67% to 100%')
  assert.deepEqual(await page.locator('.chart circle').evaluateAll((dots) => dots.map((dot) => dot.classList[0])), [
    'bad',
    'good',
  ])
  await shows(page, '.run', new RegExp(`${passing.slice(0, 12)}.*published.*PASS`))
  for (const id of [passing, failing]) await page.getByLabel(`Compare ${id}`).check()
  await page.getByRole('button', { name: 'Compare the two runs' }).click()
  await shows(page, 'tr', /AC-3.*Gained.*not linkedFULL/)
  assert.deepEqual(await page.locator('.lead > .badge').allTextContents(), ['FAIL', 'PASS'])
  await shows(page, '.added', 'AC-3 writes an audit line')
  await page.getByRole('link', { name: passing.slice(0, 12) }).click()
  await openTab(page, 'Files')
  await page.getByRole('button', { name: 'src/export.js' }).click()
  await shows(page, 'dialog', 'export const run')
})

test('it follows the colour scheme, prints light, and never scrolls sideways on a phone', async (t) => {
  const page = await visit(t, reportUrl(root, failing, passing), {
    colorScheme: 'dark',
    viewport: { width: 340, height: 700 },
  })
  const isDark = () =>
    page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]) < 128)
  assert.equal(await isDark(), true)
  for (const [route, text] of [
    ['', 'Two runs'],
    ['history', 'Overall coverage'],
    [`run/${failing}?open=AC-1`, 'assert.equal'],
    [`run/${failing}/record`, 'Start record'],
    [`run/${failing}/files`, 'verdict.json'],
  ]) {
    await page.evaluate((hash) => location.assign(hash), `#/${route}`)
    await shows(page, 'main', text)
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 340, route)
  }
  await page.emulateMedia({ media: 'print' })
  assert.equal(await isDark(), false)
  await page.emulateMedia({ media: 'screen' })
  await page.getByLabel('Switch between light and dark').click()
  assert.equal(await isDark(), false)
})

test('a judgement leads to the run that made it, with its prompt and transcript', async (t) => {
  const project = tempRepository(UNLABELLED)
  const { options } = agent(HONEST, { script: 'console.log("I read " + "both tests")' })
  const first = (await traceIn(project, options)).run.id
  await traceIn(project, options)
  const page = await visit(t, `${reportUrl(project)}#/?open=AC-2`)
  await page.locator('dd', { hasText: 'Judged by custom' }).getByRole('link').click()
  await shows(page, '.lead', first.slice(0, 12))
  await openTab(page, 'Attempts')
  await shows(page, 'details:has(summary:has-text("Transcript")) .code', 'I read both tests')
  await shows(page, 'details:has(summary:has-text("Prompt")) .code', 'AC-2')
})

test('stored markup and control characters are shown as text, and saved exactly', async (t) => {
  const hostile = '</script><script>alert(1)</script><img src=x onerror=alert(2)><!--'
  const file = 'tests/<img src=x onerror=alert(3)>.test.js'
  const project = tempRepository({
    [STORY]: story([`AC-1: \`${hostile}\``]),
    [file]: testFile(hostile),
    'src/export.js': '',
  })
  const printed = `\ufeff${hostile}\r\n\x1b]0;title\x07 \u202eevil\n`
  const script = `process.stdout.write(${JSON.stringify(printed)})`
  await traceIn(project, agent([full('AC-1', file, hostile, { rationale: hostile })], { script }).options)
  const served = await serve(t, project, ['latest'])
  for (const url of [reportUrl(project), served]) {
    const page = await visit(t, url)
    await page.locator('.criteria summary').click()
    for (const place of ['.words', 'dd', '.test strong', '.test .code']) await shows(page, place, hostile)
    await shows(page, '.test .link', file)
    assert.equal(await page.locator('img, main script').count(), 0)
    await openTab(page, 'Attempts')
    const transcript = 'details:has(summary:has-text("Transcript"))'
    await shows(page, transcript, `${hostile}\\x1b]0;title\\x07 \\u202eevil`)
    assert.equal(await page.locator('img, main script').count(), 0)
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.locator(transcript).getByText('Save').click(),
    ])
    assert.equal(fs.readFileSync(await download.path(), 'utf8'), printed)
  }
})

test('a PASS that no longer replays does not look like one', async (t) => {
  const project = tempRepository({ ...LABELLED, '.env': 'A=b\n' })
  await traceIn(project, { trustDeclared: true })
  teaJson(project, ['purge', 'latest:input/tests/a.test.js', '--reason', 'customer names', '--yes'])
  const page = await visit(t, `${reportUrl(project)}#/?open=AC-1`)
  await shows(page, '.replay', /does not confirm.*tests\/a\.test\.js is purged/)
  await shows(page, '.lead > .badge.bad', 'PASS, unverified')
  await shows(page, '.test', /purged.*customer names/)
  await openTab(page, 'Files')
  await shows(page, 'tr', /input\/\.env.*withheld/)
})

test('a rejected answer shows why, and each attempt', async (t) => {
  const project = tempRepository(UNLABELLED)
  const script = `if (fs.readFileSync(__dirname + '/calls', 'utf8').trim().split('\\n').length === 1) process.exit(9)`
  const { options } = agent([full('AC-1', 'tests/a.test.js', 'no such test'), HONEST[1]], { script })
  await assert.rejects(traceIn(project, { ...options, retries: 1 }))
  const page = await visit(t, reportUrl(project))
  await shows(page, '.lead > .badge.bad', 'failed')
  await shows(page, '.reasons', 'no such test')
  await shows(page, 'section', /Attempt 1.*Exit code9/)
  await shows(page, 'h2', 'Attempt 2')
})
