import type { RunKind } from './manifest.ts'

const STORE_WIDE = /^(tags|started|attestations|remotes|revoked|results)\//

/** Whose refs these are. Worktrees of one repository share a `project`; each has its own `workspace`. */
export interface RefScopes {
  project: string
  workspace: string
}

/**
 * The name under which a ref is stored: its scope, a colon, and the name that users type.
 * `STORE_WIDE` names belong to the store, `runs/…` to a project, and all others to a workspace.
 */
export function storedRef(scopes: RefScopes, name: string): string {
  if (STORE_WIDE.test(name)) return `:${name}`
  if (name.startsWith('runs/')) return `project/${scopes.project}:${name}`
  return `workspace/${scopes.workspace}:${name}`
}

/** The name that users type, from a stored name. */
export function shownRef(stored: string): string {
  return stored.slice(stored.indexOf(':') + 1)
}

/** Names a line of runs, such as `trace/epic-4`. */
export function seriesOf(run: { kind: RunKind; key: string }): string {
  return `${run.kind}/${run.key}`
}
