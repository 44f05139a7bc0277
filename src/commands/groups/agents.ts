import type { CommandEntry } from '../command.ts'

export const agentCommands: CommandEntry[] = [
  { name: 'run', summary: 'Run a test command, and record its output and results', load: () => import('../run.ts') },
  { name: 'doctor', summary: 'Check the store, configuration and agents', load: () => import('../doctor.ts') },
]
