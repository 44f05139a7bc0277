import { execFileSync } from 'node:child_process'
import { chromium } from 'playwright-core'

/** The Chromium on PATH, or the program that CHROMIUM names. It makes no connection of its own. */
export function launchChromium() {
  const executablePath = process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium']).toString().trim()
  const args = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((name) => `--disable-${name}`)
  return chromium.launch({ executablePath, args })
}
