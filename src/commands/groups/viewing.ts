import type { CommandEntry } from '../command.ts'

export const viewingCommands: CommandEntry[] = [
  { name: 'criteria', summary: 'List the criteria that a trace would freeze', load: () => import('../criteria.ts') },
  { name: 'report', summary: 'Write a run as one HTML page that opens offline', load: () => import('../report.ts') },
  { name: 'ui', summary: 'Browse the store in a local, read-only page', load: () => import('../ui.ts') },
]
