import type { CommandEntry } from '../command.ts'

export const upkeepCommands: CommandEntry[] = []
