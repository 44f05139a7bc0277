import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { packageRoot } from '../package-root.ts'

/** How every page begins, by which `tea report` knows a file that it may replace. */
export const PAGE_MARK = '<!doctype html>\n<!-- tea-store report -->\n'

/** The document around the data. It holds no stored text, and its policy lets only its own script and styles act. */
export function pageShell(mode: 'report' | 'server'): { head: string; tail: string; policy: string } {
  const asset = (name: string) => readFileSync(join(packageRoot, 'dist', name), 'utf8')
  const [script, styles] = [asset('viewer.js'), asset('viewer.css')]
  const source = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`
  const policy = [
    "default-src 'none'",
    `script-src ${source(script)}`,
    `style-src ${source(styles)}`,
    'img-src data:',
    `connect-src ${mode === 'server' ? "'self'" : "'none'"}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ')
  const head = `${PAGE_MARK}<html lang="en" data-mode="${mode}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>tea</title>
<style>${styles}</style>
</head>
<body>
<noscript>This page needs JavaScript. It loads nothing from the network.</noscript>
`
  return { head, tail: `<script>${script}</script>\n</body>\n</html>\n`, policy }
}
