import assert from 'node:assert/strict'
import { join } from 'node:path'
import { after } from 'node:test'
import { pathToFileURL } from 'node:url'
import { launchChromium } from '../../support/chromium.ts'
import { startUi } from '../../support/page.ts'
import { teaJson, tempFolder } from '../../support/project.ts'

const browser = await launchChromium()
after(() => browser.close())

export function reportUrl(root, ...revs) {
  const file = join(tempFolder(), 'report.html')
  teaJson(root, ['report', ...revs, '-o', file])
  return pathToFileURL(file).href
}

/** Opens a page. The test fails on any script error, policy violation, pop-up, or request for another address. */
export async function visit(t, url, options = {}) {
  const page = await browser.newPage({ offline: url.startsWith('file:'), ...options })
  page.setDefaultTimeout(90_000)
  const faults = []
  page.on('pageerror', (error) => faults.push(error.message))
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()))
  page.on('dialog', (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss())
  page.on('request', (request) => request.url().startsWith(url.split('#')[0]) || faults.push(request.url()))
  t.after(async () => {
    await page.close()
    assert.deepEqual(faults, [])
  })
  await page.goto(url)
  await page.locator('main[aria-busy=false]').waitFor()
  return page
}

/** Waits until something that `selector` matches shows `text`. */
export function shows(page, selector, text) {
  return page.locator(selector, { hasText: text }).first().waitFor()
}

export function idsShown(page) {
  return page.locator('.criteria .key').allTextContents()
}

export function openTab(page, name) {
  return page.locator('.tabs').getByRole('link', { name }).click()
}

/** The address of a `tea ui` that stops once the test's pages are closed, so that it cuts off no request of theirs. */
export async function serve(t, root, args) {
  const { url, stop } = await startUi(root, args)
  t.after(async () => {
    for (const context of browser.contexts()) {
      for (const page of context.pages()) if (page.url().startsWith(new URL(url).origin)) await page.close()
    }
    await stop()
  })
  return url
}
