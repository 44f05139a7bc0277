import type { CommandEntry } from '../command.ts'

export const upkeepCommands: CommandEntry[] = [
  { name: 'fsck', summary: 'Check every byte of the store', load: () => import('../fsck.ts') },
]
