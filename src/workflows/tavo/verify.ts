import type { Diagnostic } from '../../envelope.ts'
import { unless } from '../../store/disk-files.ts'
import { isWithin } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { storedRef } from '../../store/ref-names.ts'
import { asDiagnostic, Refusal, refuse } from '../../verify/change/refusal.ts'
import { CONFIG_FILE } from '../../verify/tavo/config.ts'
import { type Finding, type Fix, finding, isError } from '../../verify/tavo/diagnostic.ts'
import { sortPaths } from '../../verify/tavo/order.ts'
import { type App, type Place, withApp } from './app.ts'
import { type AppChecks, checkApp } from './app-checks.ts'
import { packageFindings } from './diagnose.ts'
import { resolveInside } from './input.ts'
import { emptyPreflight, type Preflight } from './plugins.ts'
import type { ReceiptCheck } from './receipt-check.ts'
import { hasTypecheck, typecheck } from './typecheck.ts'

export interface VerifyOptions {
  /** The files to verify, with all that they affect. They need not exist. With none, the whole project is verified. */
  files?: string[] | undefined
  /** The path of the saved output of `change`. Its files take the place of `files`. */
  receipt?: string | undefined
  /** The path of a generator spec to validate. */
  spec?: string | undefined
  smoke?: boolean | undefined
  /** With false, no code of the project's is run, not even its config. */
  projectScripts?: boolean | undefined
}

export interface Verification {
  ok: boolean
  data: VerificationData | { phase: 'receipt'; files: string[] }
  diagnostics: Diagnostic[]
}

export interface VerificationData extends Pick<AppChecks, 'routes' | 'dependencyFiles'> {
  phase: 'complete' | 'receipt' | 'spec' | 'diagnostics'
  fixes: { code: string; file: string | undefined; operation: Fix }[]
  smoke: boolean
  projectScripts: boolean
  files: string[]
  plugins: Preflight['data']
  receipt?: ReceiptCheck['record'] | undefined
  nextCommands: string[]
}

/** Verifies a change or a whole project. It writes nothing. */
export function verify(project: Project, options: VerifyOptions = {}): Promise<Verification> {
  return verifyAt(project, async () => project, options)
}

export function verifyAt(
  place: Place,
  openProject: () => Promise<Project>,
  options: VerifyOptions,
): Promise<Verification> {
  const { smoke = false, projectScripts = true } = options
  return withApp(place, projectScripts ? 'plugins' : 'never', async (app): Promise<Verification> => {
    let receipt: ReceiptCheck | undefined
    try {
      if (options.receipt !== undefined) {
        receipt = await (await import('./receipt-check.ts')).checkReceipt(await openProject(), options.receipt)
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      const diagnostics = error.problems.map((problem) => asDiagnostic(problem))
      return { ok: false, data: { phase: 'receipt', files: [] }, diagnostics }
    }
    const files = receipt ? sortPaths(receipt.files) : (options.files ?? [])
    const selected = selectedPaths(app, files)
    const hasOtherWork = options.spec !== undefined || (projectScripts && hasTypecheck(app))
    // With nothing else to check, a pass would mean nothing, so the missing config is an error.
    const isApp = app.hasConfig || selected.includes(CONFIG_FILE) || (files.length === 0 && !hasOtherWork)
    const checks = isApp ? await checkApp(app, selected, smoke) : checkPlainFolder(app, projectScripts)

    const spec = options.spec === undefined ? [] : await specFindings(app, options.spec)
    const diagnostics: Diagnostic[] = [
      ...interruptedFindings(await openProject()),
      ...(receipt?.diagnostics ?? selectionFindings(app, files, isApp || hasOtherWork)),
      ...checks.findings,
      ...(projectScripts ? await typecheck(app, openProject) : []),
      ...spec,
      ...checks.plugins.diagnostics,
    ]
    const ok = !diagnostics.some(isError)
    const data: VerificationData = {
      phase: ok ? 'complete' : receipt?.diagnostics.length ? 'receipt' : spec.length > 0 ? 'spec' : 'diagnostics',
      fixes: checks.findings.flatMap(({ code, file, fix }) => (fix ? { code, file, operation: fix } : [])),
      routes: checks.routes,
      smoke: smoke && isApp,
      projectScripts,
      files,
      dependencyFiles: checks.dependencyFiles,
      plugins: checks.plugins.data,
      receipt: receipt?.record,
      nextCommands: !app.hasConfig ? [] : ok ? ['tavo build'] : ['tavo doctor --fix-dry-run --json'],
    }
    return { ok, data, diagnostics }
  })
}

/** Outside a Tavo.js app. A package.json that cannot be read would hide the typecheck script. */
function checkPlainFolder(app: App, projectScripts: boolean): AppChecks {
  const plugins = { data: emptyPreflight(true), diagnostics: [] }
  return { findings: projectScripts ? packageFindings(app) : [], routes: [], dependencyFiles: [], plugins }
}

/** Every name of each selected file: as it was typed, with links resolved, and through a linked `src`. */
function selectedPaths(app: App, files: string[]): string[] {
  const realPathOf = (path: string) => unless(['DANGLING_LINK', 'ELOOP'], () => resolveInside(app.root, path))
  const source = files.length > 0 ? realPathOf('src') : undefined
  const paths = files.flatMap((file) => {
    const real = realPathOf(file)
    const path = app.inside(file) ?? real
    if (path === undefined) refuse('verify-file-outside', `${file} lies outside the project.`, 'Name files inside it.')
    const linked = source && real && isWithin(real, source) ? `src${real.slice(source.length)}` : path
    return [path, real ?? path, linked].flatMap((each) =>
      app.stat(each)?.isFolder ? [each, ...app.filesIn(each)] : each,
    )
  })
  return [...new Set(paths)]
}

function selectionFindings(app: App, files: string[], isChecked: boolean): Finding[] {
  if (!isChecked) {
    const message = `Nothing was checked: there is no ${CONFIG_FILE}, and no typecheck script was run.`
    return [
      finding('verify-nothing-checked', message, { suggestedFix: 'Pass --receipt to check the hashes of a change.' }),
    ]
  }
  return files
    .filter((file) => !app.stat(app.inside(file) ?? file))
    .map((file) => finding('verify-file-missing', `${file} does not exist, so it was taken as deleted.`, { file }))
}

async function specFindings(app: App, file: string): Promise<Diagnostic[]> {
  const { problems } = await (await import('./spec-file.ts')).validateSpecFile(app.root, file)
  return problems.map((problem) => asDiagnostic(problem))
}

/** Only the store can tell: `git clean` removes the lease and the staged files that a killed change leaves. */
function interruptedFindings({ store, scopes }: Project): Finding[] {
  if (!store.state.refs.get(storedRef(scopes, 'pending'))) return []
  const message = 'A change of files has begun and not ended, so some may be old and some new.'
  return [
    finding('change-interrupted', message, { suggestedFix: 'If no other process is making it, run `tea recover`.' }),
  ]
}
