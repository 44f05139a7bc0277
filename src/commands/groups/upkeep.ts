import type { CommandEntry } from '../command.ts'

export const upkeepCommands: CommandEntry[] = [
  { name: 'fsck', summary: 'Check every byte of the store, or repair it', load: () => import('../fsck.ts') },
  { name: 'forget', summary: 'Drop runs by age or count', load: () => import('../forget.ts') },
  { name: 'gc', summary: 'Free unused space and compress harder', load: () => import('../gc.ts') },
  { name: 'grep', summary: 'Find every stored file that holds a string', load: () => import('../grep.ts') },
  { name: 'purge', summary: "Destroy one file's bytes in every run", load: () => import('../purge.ts') },
]
