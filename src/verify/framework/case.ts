import type { Link } from '../../store/link.ts'
import type { ObjectReader } from '../../store/objects.ts'
import { findEntry } from '../../store/tree.ts'
import { BEGAN_FOLDER, type SetupFacts } from './facts.ts'
import { type Journal, testCommands } from './journal.ts'
import type { Phase, SetupRequest } from './request.ts'
import type { Issue } from './verdict.ts'

/** What every check of a set-up is given. */
export interface Case {
  objects: ObjectReader
  input: Link
  after: Link
  context: Link
  request: SetupRequest
  phases: Phase[]
  facts: SetupFacts
  journal: Journal
}

/** An issue with one field of the journal, which cites its line. */
export function journalIssue({ request, journal }: Case, field: string, code: string, message: string): Issue {
  return { code, message: `${request.journal}:${journal.lines[field] ?? 1}: ${message}` }
}

/** Those of `paths` that existed when the agent had ended. */
export function presentAmong({ facts }: Case, paths: string[]): Set<string> {
  const present = new Set(facts.present.map(({ path }) => path))
  return new Set(paths.filter((path) => present.has(path)))
}

/** The project as the first run of a resumed set-up found it, if that is known. */
export function firstInput({ objects, context }: Case): Link | undefined {
  return findEntry(objects, context, BEGAN_FOLDER)?.link ?? undefined
}

export function isSameSet(a: string[], b: string[]): boolean {
  return new Set(a).size === new Set(b).size && new Set([...a, ...b]).size === new Set(a).size
}

/** Names a few paths in a sentence. */
export function listed(paths: string[]): string {
  const shown = paths.slice(0, 10).map((path) => path || '.')
  return paths.length > 10 ? `${shown.join(', ')} and ${paths.length - 10} more` : shown.join(', ') || 'nothing'
}

/** Whether the contract was first seen in a journal that was already finished. */
export function isContractLate({ facts }: Pick<Case, 'facts'>): boolean {
  if (facts.wasContractLate) return true
  return !facts.resumed.some((journal) => testCommands(journal)) && facts.frozen?.status !== 'in-progress'
}
