import { type Chain, isNamedAsCheck } from './assertions.ts'
import type { Place } from './effects.ts'
import { callOf, type Use } from './facts.ts'
import type { Scope } from './scope.ts'

/** Methods of arrays and promises, which no helper stands behind. */
const BUILT_IN = /^(?:forEach|map|flatMap|then|catch|finally|call|apply)$/

/** What one call of a chain means in another file: an export, or a method of that name. */
export function calleeOf({ root, steps }: Chain, index: number, scope: Scope): Use | undefined {
  const name = steps[index]?.name ?? ''
  const binding = index === 0 && root.type === 'Identifier' ? scope.lookup(root.name) : undefined
  if (binding?.kind !== 'import') return name === '' || BUILT_IN.test(name) ? undefined : ['', `.${name}`]
  if (/^(?:|call|apply)$/.test(name)) return [binding.from, binding.name === '*' ? 'default' : binding.name]
  return [binding.from, binding.name === '*' ? name : `.${name}`]
}

/** Notes each call of a chain that may reach an assertion in another file. */
export function noteLeads(chain: Chain, { effects: { checks }, scope, shelter }: Place, isPresumed: boolean): void {
  if (checks.asserts) return
  checks.hasAssertion ||= isPresumed
  for (const [index, step] of chain.steps.entries()) {
    const use = step.args && calleeOf(chain, index, scope)
    if (!use) continue
    const isNamed = isPresumed && (isNamedAsCheck(step) || !chain.steps.some(isNamedAsCheck))
    const presumed = isNamed || (!use[0].startsWith('node:') && /^(?:assert|expect)/.test(use[1]))
    checks.add(presumed ? { call: callOf(use), presumed } : { call: callOf(use) }, shelter)
  }
}
