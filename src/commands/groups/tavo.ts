import type { CommandEntry } from '../command.ts'

export const tavoCommands: CommandEntry[] = []
