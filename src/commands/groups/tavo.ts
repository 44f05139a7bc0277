import type { CommandEntry } from '../command.ts'

export const tavoCommands: CommandEntry[] = [
  {
    name: 'tavo',
    summary: 'Change files safely, and inspect or verify a Tavo.js app',
    load: () => import('../tavo/main.ts'),
  },
]
