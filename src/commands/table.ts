import type { CommandEntry } from './command.ts'
import { agentCommands } from './groups/agents.ts'
import { frameworkCommands } from './groups/framework.ts'
import { historyCommands } from './groups/history.ts'
import { sharingCommands } from './groups/sharing.ts'
import { tavoCommands } from './groups/tavo.ts'
import { traceCommands } from './groups/trace.ts'
import { upkeepCommands } from './groups/upkeep.ts'
import { viewingCommands } from './groups/viewing.ts'

export const COMMAND_GROUPS: Record<string, CommandEntry[]> = {
  'Do work and keep its evidence': [...traceCommands, ...frameworkCommands, ...tavoCommands, ...agentCommands],
  'Read and move through history': [...historyCommands, ...viewingCommands],
  'Share evidence': sharingCommands,
  'Look after the store': upkeepCommands,
}

export const COMMANDS = Object.values(COMMAND_GROUPS).flat()

/** Finds the command that `argv` names. Options that all store commands take may come before it, as with git. */
export function findCommand(argv: string[]): { entry: CommandEntry; rest: string[] } | undefined {
  let at = 0
  while (/^--(json$|store\b|project-root\b)/.test(argv[at] ?? '')) at += /^--json$|=/.test(argv[at] ?? '') ? 1 : 2
  const entry = COMMANDS.find(({ name }) => name.split(' ').every((word, index) => argv[at + index] === word))
  return entry && { entry, rest: [...argv.slice(0, at), ...argv.slice(at + entry.name.split(' ').length)] }
}
