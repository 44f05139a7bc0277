import type { CommandEntry } from '../command.ts'

export const viewingCommands: CommandEntry[] = []
