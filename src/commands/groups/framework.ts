import type { CommandEntry } from '../command.ts'

export const frameworkCommands: CommandEntry[] = []
