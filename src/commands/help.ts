import manifest from '../../package.json' with { type: 'json' }
import { TeaError } from '../errors.ts'
import { closestOf } from '../suggest.ts'
import type { Syntax } from './arguments.ts'
import type { Invocation } from './command.ts'
import { commandHelp } from './command-help.ts'
import { errorOutcome, printEnvelope } from './outcome.ts'
import { COMMAND_GROUPS, COMMANDS } from './table.ts'
import type { Terminal } from './terminal.ts'
import { bold, flowing } from './text.ts'
import { table } from './text-table.ts'

/** What Git, jj and restic call the same job. */
const OTHER_NAMES = new Map(
  Object.entries({
    snapshot: ['add', 'commit', 'backup'],
    log: ['history', 'list', 'snapshots'],
    restore: ['checkout'],
    rollback: ['revert', 'reset'],
    'op log': ['reflog', 'oplog'],
    replay: ['verify'],
    fsck: ['check'],
    gc: ['prune'],
    why: ['blame'],
  }).flatMap(([name, others]) => others.map((other) => [other, name] as const)),
)

export function printHelp(terminal: Terminal, name: string, syntax: Syntax): number {
  const summary = syntax.summary ?? COMMANDS.find((entry) => entry.name === name)?.summary ?? ''
  terminal.print(commandHelp(name, summary, syntax))
  return 0
}

/** Handles a command line that names no command: the overview, the version, `help COMMAND`, or a mistake. */
export async function runWithoutCommand(argv: string[], context: Omit<Invocation, 'argv' | 'name'>): Promise<number> {
  const [first = '--help', ...rest] = argv
  const wanted =
    first === 'help'
      ? COMMANDS.find(({ name }) => rest.length > 0 && `${name} `.startsWith(`${rest.join(' ')} `))
      : undefined
  if (wanted) return (await wanted.load()).default.main({ ...context, name: wanted.name, argv: ['--help'] })
  if (['--version', '-v', '-V', 'version'].includes(first)) context.terminal.print(`tea ${manifest.version}`)
  else if (['--help', '-h'].includes(first) || argv.join() === 'help') context.terminal.print(overview())
  else {
    const names = COMMANDS.map(({ name }) => name)
    const word =
      (first === 'help'
        ? rest[0]
        : (argv.find((each) => first.startsWith('-') && names.includes(each)) ??
          argv.find((each) => !each.startsWith('-')))) ?? first
    const guess = OTHER_NAMES.get(word) ?? names.find((name) => name.startsWith(word)) ?? closestOf(word, names)
    let hint = guess ? `Did you mean \`tea ${guess}\`?` : '`tea --help` lists the commands.'
    if (word === 'init') hint = 'None is needed: the first `tea trace` or `tea snapshot` makes the store.'
    const error = names.includes(word)
      ? new TeaError('USAGE', `${first} comes before the command.`, { hint: `Put it after \`tea ${word}\`.` })
      : new TeaError(
          'USAGE',
          word.startsWith('-') ? 'No command was given.' : `Unknown command ${JSON.stringify(word)}.`,
          { hint },
        )
    if (!argv.includes('--json')) throw error
    printEnvelope(context.terminal, 'tea', errorOutcome(error), performance.now())
    return 2
  }
  return 0
}

function overview(): string {
  const width = Math.max(...COMMANDS.map(({ name }) => name.length))
  const groups = Object.entries(COMMAND_GROUPS).map(([title, entries]) => {
    return `${bold(title)}\n${table(entries.map(({ name, summary }) => [`  ${name.padEnd(width)}`, flowing(summary)]))}`
  })
  return [
    'Keep the evidence of what coding agents do, and derive their verdicts again.',
    `${bold('Usage')}\n  tea <command> [options]`,
    ...groups,
    `${bold('Example')}\n  tea trace --agent builtin --target docs/stories/1.1.story.md`,
    'Run `tea <command> --help` for its options.',
  ].join('\n\n')
}
