import { optionValues, splitOptions } from '../test-commands/call.ts'
import { type CommandContext, resolveCommand } from '../test-commands/resolve.ts'
import { NODE_VALUED } from '../test-commands/runners.ts'

/**
 * The variables to add to a command's environment so that its output can be proof. They change what a runner prints and
 * whether it may answer from a cache, never which tests it runs.
 */
export function evidenceEnvironment(
  command: string,
  inherited: Readonly<Record<string, string | undefined>>,
  context: Pick<CommandContext, 'files' | 'folder'> = {},
): Record<string, string> {
  const { invocations } = resolveCommand(command, context)
  const calls = invocations.filter((each) => each.kind === 'runner')
  const opaque = invocations.some(({ kind }) => kind === 'opaque')
  const uses = (name: string) => opaque || calls.some(({ runner }) => runner === name)
  const append = (name: string, flags: string) => ({ [name]: `${inherited[name] ?? ''} ${flags}`.trim() })
  const added: Record<string, string> = { TURBO_FORCE: 'true', NX_SKIP_NX_CACHE: 'true' }
  if (uses('go')) Object.assign(added, append('GOFLAGS', '-v -count=1'))
  if (uses('dotnet')) added.DOTNET_CLI_UI_LANGUAGE = 'en'

  // Every Node process would take the reporter, so it is added only when all of them need the same.
  const [flags, ...others] = calls
    .filter(({ runner }) => runner === 'node-test')
    .map(({ args }) => missingReporter(args))
  if (flags && others.every((other) => other === flags)) Object.assign(added, append('NODE_OPTIONS', flags))
  return added
}

function missingReporter(args: string[]): string | undefined {
  const parsed = splitOptions(args, NODE_VALUED)
  const reporters = optionValues(parsed, '--test-reporter')
  const destinations = optionValues(parsed, '--test-reporter-destination')
  const readable = reporters.some(
    (name, at) => /^(spec|tap)$/.test(name) && /^std(out|err)$/.test(destinations[at] ?? 'stdout'),
  )
  if (reporters.length === 0 || readable) return undefined
  // Once there are two reporters, Node wants a destination for each.
  return `--test-reporter=tap --test-reporter-destination=stderr${destinations.length === 0 ? ' --test-reporter-destination=stdout' : ''}`
}
