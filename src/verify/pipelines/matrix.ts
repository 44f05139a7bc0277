import { UNKNOWN } from '../test-commands/call.ts'
import type { Value } from './document.ts'

export type Combination = Record<string, string>

const MAX_COMBINATIONS = 256

/** Every combination of a mapping's lists, after `exclude` and `include`. A nested value is named `key.field`. */
export function combinations(matrix: Value): Combination[] {
  const axes = matrix.entries.filter(([name]) => name !== 'include' && name !== 'exclude')
  const excluded = matrix
    .get('exclude')
    .items.filter(({ entries }) => entries.length > 0)
    .map((row) => flatten(row))
  const rows = axes
    .reduce<Combination[]>(
      (all, [name, values]) =>
        all
          .flatMap((row) => values.items.map((value) => ({ ...row, ...flatten(value, name) })))
          .slice(0, MAX_COMBINATIONS),
      [{}],
    )
    .filter((row) => !excluded.some((other) => Object.entries(other).every(([name, value]) => row[name] === value)))
  const added: Combination[] = []
  for (const extra of matrix.get('include').items.map((row) => flatten(row))) {
    const fitting =
      axes.length === 0
        ? []
        : rows.filter((row) => axes.every(([name]) => !(name in extra) || extra[name] === row[name]))
    for (const row of fitting) Object.assign(row, extra)
    if (fitting.length === 0) added.push(extra)
  }
  return axes.length === 0 && added.length > 0 ? added : [...rows, ...added]
}

function flatten(value: Value, name?: string): Combination {
  if (name && value.entries.length === 0)
    return { [name]: value.text?.includes('${{') ? UNKNOWN : (value.text ?? UNKNOWN) }
  return Object.fromEntries(
    value.entries.flatMap(([key, inner]) =>
      Object.entries(name ? { [`${name}.${key}`]: inner.text ?? UNKNOWN } : flatten(inner, key)),
    ),
  )
}
