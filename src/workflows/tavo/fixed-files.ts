import { assertExpected, type Edit } from '../../verify/change/edit.ts'
import { normalise } from '../../verify/change/paths.ts'
import type { Operation } from '../../verify/change/plan.ts'
import { refuse } from '../../verify/change/refusal.ts'
import { MANIFEST_FILE, manifestText, ROUTE_TYPES_FILE, routeTypesText } from '../../verify/tavo/route-artifacts.ts'
import type { App } from './app.ts'
import type { Wish } from './change-targets.ts'
import { diagnose } from './diagnose.ts'

/** The edits of the low-risk fix that a current diagnostic offers. */
export async function fixWishes(
  app: App,
  operation: Extract<Operation, { kind: 'apply-fix' }>,
  now: Date,
): Promise<Wish[]> {
  const { file, diagnosticCode } = operation
  const path = normalise(file)
  const expected = 'expectedSha256' in operation ? operation.expectedSha256 : null
  const findings = await diagnose(app, (each) => each === path)
  const fix = findings.find((each) => each.code === diagnosticCode && normalise(each.file ?? '') === path)?.fix

  /** The precondition comes first: if the file has changed, that is why its diagnostic has gone. */
  const editOf = (actual: string | null): Edit => {
    assertExpected(expected, actual)
    if (fix?.kind === 'create-file') return { action: 'write', expected: null, content: fix.content }
    if (fix && 'before' in fix && expected) return { action: 'text', expected, before: fix.before, after: fix.after }
    refuse(
      'change-fix-unavailable',
      `No current diagnostic ${diagnosticCode} of this file has a low-risk fix.`,
      '`tavo doctor --fix-dry-run --json` lists the fixes.',
    )
  }
  if (fix?.kind !== 'run-command') return [{ file, edit: editOf }]

  const [routes, { trailingSlash }] = await Promise.all([app.routes(), app.config()])
  const manifest: Edit = { action: 'write', expected, content: manifestText(routes, trailingSlash, now) }
  const types = (actual: string | null): Edit => ({
    action: 'write',
    expected: actual,
    content: routeTypesText(routes),
  })
  return [
    { file: MANIFEST_FILE, isGenerated: true, edit: manifest },
    { file: ROUTE_TYPES_FILE, isGenerated: true, edit: types },
  ]
}
