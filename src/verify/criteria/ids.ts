import { remembering } from '../remembering.ts'

/**
 * The form in which ids are compared. `AC1`, `AC-1`, `AC #1`, `ac_01` are all `AC-1`; `AC-1.2` is `AC-1-2`, `AC8b` is
 * `AC-8-B` and `7.2-AC1` is `7-2-AC-1`.
 */
export const normaliseId = remembering((id) => {
  const parts = id.normalize('NFKC').match(/\p{L}[\p{L}\p{M}]*|\d+/gu) ?? []
  return parts.map((part) => part.replace(/^0+(?=\d)/, '').toUpperCase()).join('-')
})

/** Whether two criterion, story or epic ids are one. Stories `4.2` and `4-02` are; `1.1` and `1.10` are not. */
export function isSameId(a: string, b: string): boolean {
  return normaliseId(a) === normaliseId(b)
}

/** Whether a normalised id is one that most stories have, such as `AC-3` or `AC-3-B`. */
export function isPlainNumber(id: string): boolean {
  return /^(AC|CA)-\d+(-[A-Z])?$/.test(id)
}

export function qualifyId(owner: string, id: string): string {
  return `${owner}-${id}`
}

/** Tells apart the second and later holders of one id: `AC-1-2nd`. A bare number would read as `AC-1.2`. */
export function withOrdinal(id: string, count: number): string {
  const suffix = Math.floor(count / 10) % 10 === 1 ? 'th' : (['th', 'st', 'nd', 'rd'][count % 10] ?? 'th')
  return `${id}-${count}${suffix}`
}
