import { TeaError } from '../../errors.ts'
import type { Customisation } from '../../run/config/customisation.ts'
import { type Journal, uncertainHooks } from '../../verify/framework/journal.ts'
import type { Phase } from '../../verify/framework/request.ts'

/** The configured hooks of the phases in scope, in the order in which they run. */
export function hooksOf({ workflow, ci }: Customisation, phases: readonly Phase[]): Record<string, string> {
  const tables = { framework: workflow, ci }
  const steps = (['activation_steps_prepend', 'activation_steps_append'] as const).flatMap((name) =>
    phases.flatMap((phase) => tables[phase][name].map((text, index) => [`${phase}.${name}.${index}`, text] as const)),
  )
  const closing = phases.toReversed().map((phase) => [`${phase}.on_complete`, tables[phase].on_complete] as const)
  return Object.fromEntries([...steps, ...closing].filter(([, text]) => text.trim() !== ''))
}

/** The hooks of which only a person can say whether they ran: uncertain ones, then those whose text has changed. */
export function unsettledHooks(journal: Journal, hooks: Record<string, string>): string[] {
  const changed = journal.hooksStarted?.filter((key) => key in hooks && journal.hookTexts[key] !== hooks[key]) ?? []
  return [...new Set([...uncertainHooks(journal), ...changed])]
}

export function assertSettled(journal: Journal, hooks: Record<string, string>): void {
  const [key] = unsettledHooks(journal, hooks)
  if (key === undefined) return
  const problem = uncertainHooks(journal).includes(key)
    ? 'was started and not completed, so it is uncertain'
    : 'ran, and its text has changed since'
  throw new TeaError('HOOK_UNCERTAIN', `The hook ${key} ${problem}.`, {
    hint: `See whether it had its effect. Then run \`tea framework settle ${key}\` with --done or --rerun, and resume.`,
    kind: 'environment',
  })
}
