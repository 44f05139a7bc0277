import { shortId } from '../store/link.ts'
import type { Place } from '../store/upkeep/places.ts'
import { cyan, dim, oneLine } from './text.ts'

/** Ids on one line, up to `max` of them. */
export function runIds(runs: string[], max = Number.POSITIVE_INFINITY): string {
  const shown = runs.slice(0, max).map((id) => cyan(shortId(id)))
  return [...shown, ...(runs.length > max ? [dim(`and ${runs.length - max} more`)] : [])].join(' ')
}

/** A place as the `REV:PATH` that other commands take. */
export function placeText({ run, path }: Place): string {
  if (run === null) return `${oneLine(path)} ${dim('(kept for undo)')}`
  return path === '' ? `${cyan(shortId(run))} ${dim('(its manifest)')}` : `${cyan(shortId(run))}:${oneLine(path)}`
}
