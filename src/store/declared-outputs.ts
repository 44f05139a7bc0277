import * as v from 'valibot'
import { putNode } from './objects.ts'
import type { Project } from './project.ts'
import { storedRef } from './ref-names.ts'
import type { State } from './state.ts'
import type { Transaction } from './transaction.ts'

/** The project files that runs have written, such as published reports. Snapshots leave them out. */
export function declaredOutputs(project: Project, state: State = project.store.state): string[] {
  const list = state.refs.get(storedRef(project.scopes, 'outputs'))
  return list ? state.objects.readNode(v.array(v.string()), list) : []
}

export function declareOutputs(project: Project, transaction: Transaction, state: State, paths: string[]): void {
  const known = declaredOutputs(project, state)
  const all = [...new Set([...known, ...paths])].sort()
  if (all.length > known.length) state.refs.set(storedRef(project.scopes, 'outputs'), putNode(transaction, all))
}
