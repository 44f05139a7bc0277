import type { Link } from './link.ts'
import type { RunManifest } from './manifest.ts'

/** The files (`raw` links) and trees (`node` links) at the top of a run, under the names that `REV:PATH` uses. */
export function runParts(run: RunManifest): [string, Link][] {
  const parts: [string, Link | null][] = [
    ['request.json', run.request],
    ['input', run.input],
    ['context', run.context],
    ...run.attempts.map((attempt, index): [string, Link] => [`attempt-${index + 1}`, attempt]),
    ['after', run.after],
    ['output', run.output],
    ['verdict.json', run.verdict],
  ]
  return parts.filter((part): part is [string, Link] => part[1] !== null)
}
