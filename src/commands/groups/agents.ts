import type { CommandEntry } from '../command.ts'

export const agentCommands: CommandEntry[] = []
