import type { CommandEntry } from '../command.ts'

export const viewingCommands: CommandEntry[] = [
  { name: 'criteria', summary: 'List the criteria that a trace would freeze', load: () => import('../criteria.ts') },
]
