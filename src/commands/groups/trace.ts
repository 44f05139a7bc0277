import type { CommandEntry } from '../command.ts'

export const traceCommands: CommandEntry[] = [
  {
    name: 'trace',
    summary: 'Trace acceptance criteria to tests, and decide the gate',
    load: () => import('../trace.ts'),
  },
  {
    name: 'why',
    summary: 'Say how a criterion is covered, and when that last changed',
    load: () => import('../why.ts'),
  },
]
