import type { CommandEntry } from '../command.ts'

export const frameworkCommands: CommandEntry[] = [
  {
    name: 'framework',
    summary: 'Set up tests and CI, and prove that they run',
    load: () => import('../framework.ts'),
  },
]
