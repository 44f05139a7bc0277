import type { Diagnostic } from '../../envelope.ts'
import { sha256 } from '../../store/link.ts'
import type { Project } from '../../store/project.ts'
import type { Operation } from '../../verify/change/plan.ts'
import { problemsOf } from '../../verify/change/refusal.ts'
import type { Finding, Fix } from '../../verify/tavo/diagnostic.ts'
import { type App, openApp } from './app.ts'
import { applyPlan, type ChangeOptions } from './change.ts'
import { planTargets } from './change-targets.ts'
import { diagnose } from './diagnose.ts'

interface FixRecord {
  code: string
  file: string | undefined
  operation?: Fix | undefined
}

export interface Repair {
  appliedFixes: FixRecord[]
  skippedFixes: (FixRecord & { reason: string })[]
  /** As they are after the fixes. */
  diagnostics: Diagnostic[]
}

const SKIP_REASONS: Record<string, string> = {
  'change-target-exists': 'file-exists',
  'change-target-missing': 'file-missing',
  'change-fix-unavailable': 'text-not-found',
}

/** Applies every low-risk fix. A plan changes a file once, so a file with two fixes takes two recorded changes. */
export async function repair(project: Project, options: Pick<ChangeOptions, 'onWriting'> = {}): Promise<Repair> {
  const appliedFixes: FixRecord[] = []
  /** Each fix is tried once. If its diagnostic is still there afterwards, this says why. */
  const tried = new Map<string, string>()
  let failures: Diagnostic[] = []
  for (;;) {
    const app = openApp(project, 'code')
    const findings = await diagnose(app)
    const round = nextRound(findings.filter((each) => each.safeToAutoFix && !tried.has(idOf(each))))
    if (round.length === 0 || failures.length > 0) {
      const skippedFixes = findings.map((each) => {
        const reason = !each.fix ? 'no-fix' : each.safeToAutoFix ? tried.get(idOf(each)) : 'manual-risk'
        return { ...recordOf(each), reason: reason ?? 'unsupported-fix' }
      })
      return { appliedFixes, skippedFixes, diagnostics: [...failures, ...findings] }
    }
    const planOf = (fixed: Finding[]) => ({
      schemaVersion: 1 as const,
      operations: fixed.map((each) => operationOf(app, each)),
    })
    const problems = await planTargets(project, planOf(round), { app, isDirect: true }).then(() => [], problemsOf)
    const refused = new Map(problems.map(({ operation, code }) => [operation, SKIP_REASONS[code]]))
    for (const id of round.map(idOf)) tried.set(id, refused.get(id) ?? 'unsupported-fix')
    const fixed = round.filter((each) => !refused.has(idOf(each)))
    if (fixed.length === 0) continue
    failures = (await applyPlan(project, planOf(fixed), { ...options, app, isDirect: true })).diagnostics
    if (failures.length === 0) appliedFixes.push(...fixed.map(recordOf))
  }
}

/** One fix a file. A new main file imports a stylesheet only if that exists, so it waits for the stylesheets. */
function nextRound(open: Finding[]): Finding[] {
  const lacksStyles = open.some(({ code }) => code === 'missing-css-entry')
  const files = new Set<string | undefined>()
  return open.filter(
    ({ code, file }) => !(code === 'missing-bootstrap' && lacksStyles) && files.size < files.add(file).size,
  )
}

const idOf = ({ code, file }: Finding) => `${code} ${file}`
const recordOf = ({ code, file, fix }: Finding): FixRecord => ({ code, file, operation: fix })

function operationOf(app: App, finding: Finding): Operation {
  const { code, file = '', fix } = finding
  const precondition =
    fix?.kind === 'create-file' ? { expectedMissing: true as const } : { expectedSha256: sha256(app.read(file)) }
  return { id: idOf(finding), kind: 'apply-fix', file, diagnosticCode: code, ...precondition }
}
