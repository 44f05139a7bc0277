import manifest from '../../../package.json' with { type: 'json' }
import { TeaError } from '../../errors.ts'
import { closestOf } from '../../suggest.ts'
import type { CommandEntry, Invocation } from '../command.ts'
import { bold, flowing } from '../text.ts'
import { printFailure } from './delegate.ts'
import { FRAMEWORK_VERBS, OWN_VERBS, VERBS } from './verbs.ts'

/** Handles a command line that names no verb: help, the version, or a mistake. */
export async function runWithoutVerb(invocation: Invocation, [first, second]: string[]): Promise<number> {
  const { terminal, argv } = invocation
  const wanted = first === 'help' ? VERBS.find(({ name }) => name === second) : undefined
  if (wanted) return (await wanted.load()).default.main({ ...invocation, name: wanted.name, argv: ['--help'] })
  if (first === '--version') terminal.print(manifest.version)
  else if (argv.length === 0 || ['help', '--help', '-h'].includes(first ?? '')) terminal.print(overview())
  else {
    const guess = closestOf(
      first ?? '',
      VERBS.map(({ name }) => name),
    )
    const hint = guess ? `Did you mean \`tavo ${guess}\`?` : '`tavo --help` lists the commands.'
    const error = new TeaError('USAGE', first ? `Unknown command ${JSON.stringify(first)}.` : 'No command was given.', {
      hint,
    })
    return printFailure({ ...invocation, name: 'tavo' }, error)
  }
  return argv.length === 0 ? 1 : 0
}

function overview(): string {
  const list = (verbs: CommandEntry[]) =>
    verbs.map(({ name, summary }) => `  ${name.padEnd(15)}${flowing(summary)}`).join('\n')
  return [
    flowing(
      'Change files safely, and inspect or verify a Tavo.js app. This is tea-store: compatible with Tavo.js, not part of it.',
    ),
    `${bold('Usage')}\n  tavo <command> [options]\n  tea tavo <command> [options]`,
    `${bold('Commands')}\n${list(OWN_VERBS)}`,
    `${bold("Passed on to the project's own @tavojs/cli")}\n${list(FRAMEWORK_VERBS)}`,
    `${bold('Example')}\n  tavo change --from-json plan.json > receipt.json\n  tavo verify --receipt receipt.json --json`,
    'Run `tavo <command> --help` for its options.',
  ].join('\n\n')
}
