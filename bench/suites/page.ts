// The audit page in Chromium, beside Playwright's HTML report of as many tests.
// Options: --criteria=N, and --playwright=DIR, a folder where @playwright/test is installed.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Browser, Page } from 'playwright-core'
import { launchChromium } from '../../test/support/chromium.ts'
import { type Bench, isInstalled, race, reportRace, run, tea } from '../measure.ts'

const TESTS_IN_A_FILE = 50

interface Subject {
  file: string
  row: string
  search: string
}

export default async function page(bench: Bench): Promise<void> {
  if (!isInstalled('chromium')) return bench.report('The audit page', 'not measured', 'chromium is not installed')
  const count = Number(bench.options.criteria ?? 5000)
  const root = join(bench.scratch, 'project')
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), text)
  }
  const numbers = Array.from({ length: count }, (_, index) => index + 1)
  write('epic-1.md', `# Epic 1: Rules\n\n${numbers.map((n) => `- AC-${n}: Rule x${n}x holds\n`).join('')}`)
  for (let from = 0; from < count; from += TESTS_IN_A_FILE) {
    const tests = numbers
      .slice(from, from + TESTS_IN_A_FILE)
      .map((n) => `test('AC-${n} checks x${n}x', () => {\n  expect(rule(${n})).toBe(true)\n})\n`)
    write(
      `tests/${from}.spec.mjs`,
      `import { expect, test } from '@playwright/test'\nconst rule = (n) => n > 0\n${tests.join('')}`,
    )
  }
  run(root, tea('trace', '--agent', 'builtin', '--target', 'epic-1.md', '--trust-declared'))
  const file = join(bench.scratch, 'report.html')
  const writing = race(bench.rounds, { tea: { run: () => run(root, tea('report', '-o', file)) } })
  reportRace(bench, `Write and replay a report of ${count} criteria`, writing)

  const subjects: Record<string, Subject> = { tea: { file, row: '.criteria summary', search: 'input[type=search]' } }
  if (bench.options.playwright) {
    symlinkSync(resolve(bench.options.playwright, 'node_modules'), join(root, 'node_modules'))
    run(root, ['node_modules/.bin/playwright', 'test', '--reporter=html'])
    subjects.playwright = { file: join(root, 'playwright-report/index.html'), row: '.test-file-test', search: 'input' }
  }
  await using browser = await launchChromium()
  const rounds: Record<string, number[]>[] = []
  for (let round = 0; round <= bench.rounds; round++) {
    const times: Record<string, number[]> = {}
    for (const [name, subject] of Object.entries(subjects)) times[name] = await useOnce(browser, subject, count)
    if (round > 0) rounds.push(times)
  }
  const works = [`Open a report of ${count} rows`, 'Find one of them'].flatMap((work) => [
    work,
    "The same by the page's clock, without the driver",
  ])
  for (const [step, work] of works.entries()) {
    const median = (name: string) =>
      rounds.map((times) => times[name]?.[step] ?? 0).sort((a, b) => a - b)[rounds.length >> 1] ?? 0
    reportRace(bench, work, Object.fromEntries(Object.keys(subjects).map((name) => [name, median(name)])))
  }
}

/** The milliseconds until the first rows are drawn, and until a search has left only the last one, by both clocks. */
async function useOnce(browser: Browser, { file, row, search }: Subject, count: number): Promise<number[]> {
  await using page = await browser.newPage()
  await page.addInitScript(stopwatch(row))
  const opening = await timed(page, () => page.goto(pathToFileURL(file).href), 'opened')
  const find = async () => {
    await page.locator(search).first().fill(`x${count}x`)
    await page.keyboard.press('Enter')
  }
  return [...opening, ...(await timed(page, find, 'found'))]
}

/**
 * Runs in the page. It times each step to the end of the frame that shows it: from the start of the navigation, or from
 * the last key or input before the rows changed. The driver alone takes about 50 ms to fill a box in an empty page.
 */
function stopwatch(row: string): string {
  return `{
    let actedMs = 0
    for (const type of ['input', 'keydown']) addEventListener(type, (event) => (actedMs = event.timeStamp), true)
    const until = (isShown) => new Promise((resolve) => {
      new MutationObserver((_, observer) => {
        if (!isShown(document.querySelectorAll('${row}').length)) return
        observer.disconnect()
        const fromMs = actedMs
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - fromMs)))
      }).observe(document, { childList: true, subtree: true })
    })
    window.opened = until((rows) => rows > 1)
    window.found = opened.then(() => until((rows) => rows === 1))
  }`
}

async function timed(page: Page, act: () => Promise<unknown>, step: 'opened' | 'found'): Promise<number[]> {
  const startedMs = performance.now()
  await act()
  const inPageMs = await page.evaluate<number>(step)
  return [performance.now() - startedMs, inPageMs]
}
