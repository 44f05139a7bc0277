import type { CommandEntry } from '../command.ts'

export const traceCommands: CommandEntry[] = []
