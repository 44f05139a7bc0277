import type { CommandEntry } from '../command.ts'

export const sharingCommands: CommandEntry[] = []
