import { posix } from 'node:path'
import { protectedFolderOf } from '../../verify/change/paths.ts'
import { CONFIG_FILE, type Config } from '../../verify/tavo/config.ts'
import { type Finding, type Fix, finding } from '../../verify/tavo/diagnostic.ts'
import { sortPaths } from '../../verify/tavo/order.ts'
import { duplicateRoutes, pageFindings } from '../../verify/tavo/page-findings.ts'
import { MANIFEST_FILE, manifestFindings } from '../../verify/tavo/route-artifacts.ts'
import { bootstrap, stylesheet } from '../../verify/tavo/templates.ts'
import type { App } from './app.ts'

export const MAIN_FILES = ['src/main.tsx', 'src/main.jsx'] as const

/** The project diagnostics of a Tavo.js app. `only` limits which page files are read. */
export async function diagnose(app: App, only: (file: string) => boolean = () => true): Promise<Finding[]> {
  const config = await app.config()
  const { pagesDir, computed } = config
  const pageFiles = app.sourcesIn(pagesDir).filter(only)
  const [routes] = await Promise.all([app.routes(), app.load(pageFiles)])
  const byFile = new Map(pageFiles.map((file) => [file, pageFindings(pagesDir, file, app.source(file).value)]))
  const hasManifest = app.isFile(MANIFEST_FILE) && !computed.includes('pagesDir')
  return [
    ...computedFindings(config),
    ...shapeFindings(app, config),
    ...sortPaths(pageFiles.filter((file) => byFile.get(file)?.length)).flatMap((file) => byFile.get(file) ?? []),
    ...duplicateRoutes(routes),
    ...(hasManifest ? manifestFindings(app.read(MANIFEST_FILE), routes) : []),
  ]
}

function computedFindings({ computed }: Config): Finding[] {
  const consequences: Record<string, string> = {
    pagesDir: 'routes were looked for in src/pages',
    cssEntries: 'the stylesheets were not checked',
  }
  return computed.flatMap((setting) => {
    if (!consequences[setting]) return []
    const message = `${setting} is computed and the config was not run, so ${consequences[setting]}.`
    const suggestedFix = 'Write the value as a literal, or leave out --no-project-scripts if you trust the project.'
    return finding('config-value-computed', message, { file: CONFIG_FILE, suggestedFix })
  })
}

function shapeFindings(app: App, { pagesDir, cssEntries, computed }: Config): Finding[] {
  const findings = packageFindings(app)
  if (!app.stat('package.json')) {
    findings.push(finding('missing-package-json', 'There is no package.json.', { suggestedFix: 'Run `npm init`.' }))
  }
  if (!computed.includes('pagesDir') && !app.stat(pagesDir)?.isFolder) {
    const suggestedFix = 'Run `tavo generate page home`, or correct pagesDir.'
    findings.push(finding('missing-pages-dir', `There is no folder ${pagesDir}.`, { suggestedFix }))
  }
  const stylesheets = computed.includes('cssEntries') ? [] : [...new Set(cssEntries)]
  for (const file of stylesheets.filter((each) => !app.stat(app.inside(each) ?? each))) {
    const path = app.inside(file)
    const fix = path && !protectedFolderOf(path) ? creation(path, stylesheet()) : MANUAL
    const suggestedFix = 'Create it, or list only the stylesheets that exist in cssEntries.'
    findings.push(finding('missing-css-entry', `The stylesheet ${file} does not exist.`, { file, suggestedFix, fix }))
  }
  const [file] = MAIN_FILES
  const main = MAIN_FILES.find((each) => app.isFile(each))
  if (!main || !app.read(main).includes('bootTavo')) {
    const style = stylesheets.map((each) => app.inside(each)).find((path) => path && app.isFile(path))
    const specifier = style && `./${posix.relative('src', style)}`.replace(/^\.\/(?=\.\.\/)/, '')
    const message = main ? `${main} does not call bootTavo.` : `There is no ${file} to start the app.`
    const fix = main ? MANUAL : creation(file, bootstrap(specifier))
    findings.push(
      finding('missing-bootstrap', message, { file, suggestedFix: 'Call bootTavo from @tavojs/core.', fix }),
    )
  }
  return findings
}

/** It names no file, so that a focused check cannot pass over it. */
export function packageFindings(app: App): Finding[] {
  try {
    app.package()
    return []
  } catch (error) {
    return [finding('invalid-package-json', (error as Error).message, { suggestedFix: 'Correct package.json.' })]
  }
}

const MANUAL: Fix = { kind: 'manual', risk: 'manual' }
const creation = (file: string, content: string): Fix => ({ kind: 'create-file', file, content, risk: 'low' })
