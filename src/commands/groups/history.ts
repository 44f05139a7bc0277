import type { CommandEntry } from '../command.ts'

export const historyCommands: CommandEntry[] = [
  { name: 'snapshot', summary: 'Freeze the project as a run', load: () => import('../snapshot.ts') },
  { name: 'log', summary: 'List runs, newest first', load: () => import('../log.ts') },
  { name: 'show', summary: 'Show one run', load: () => import('../show.ts') },
  { name: 'ls', summary: 'List the files of a run', load: () => import('../ls.ts') },
  { name: 'cat', summary: 'Print the exact bytes of a stored file', load: () => import('../cat.ts') },
  { name: 'diff', summary: 'Compare two runs', load: () => import('../diff.ts') },
  { name: 'status', summary: 'Say whether published verdicts still hold', load: () => import('../status.ts') },
  { name: 'restore', summary: 'Write a frozen project into a new folder', load: () => import('../restore.ts') },
  { name: 'replay', summary: 'Judge a run again from stored objects alone', load: () => import('../replay.ts') },
  { name: 'publish', summary: "Publish a run's reports", load: () => import('../publish.ts') },
  { name: 'rollback', summary: 'Go back to the previous publication', load: () => import('../rollback.ts') },
  { name: 'tag', summary: 'Name a run, or list the names', load: () => import('../tag.ts') },
  { name: 'op log', summary: 'List the operations that changed the store', load: () => import('../op-log.ts') },
  { name: 'undo', summary: 'Reverse the last reversible operation, files included', load: () => import('../undo.ts') },
  { name: 'recover', summary: 'Clear up after interrupted work', load: () => import('../recover.ts') },
]
