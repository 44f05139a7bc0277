import { parseArgs } from 'node:util'
import { TeaError } from '../errors.ts'
import { closestOf } from '../suggest.ts'

export interface Option {
  help: string
  /** Names the value in help, such as `path`. An option without one is a switch. */
  value?: string
  short?: string
  repeats?: true
  /** Lets the value be empty or begin with a hyphen, as in `--agent-arg --verbose`. */
  takesFlags?: true
}

export interface Syntax<Options extends Record<string, Option> = Record<string, Option>> {
  /** The positionals: `<rev>` is required, `[rev]` optional, and `<rev...>` or `[rev...]` takes the rest. */
  usage?: string
  /** For a subcommand, which has no line in the table of commands. */
  summary?: string
  /** Sentences for help, after the summary. */
  about?: string[]
  options: Options
  /** Whole command lines, less the leading `tea`. */
  examples: [string, ...string[]]
}

export type Flags<Options extends Record<string, Option>> = {
  [Name in keyof Options]: Options[Name] extends { repeats: true }
    ? string[]
    : Options[Name] extends { value: string }
      ? string | undefined
      : boolean
}

export interface Arguments<Options extends Record<string, Option>> {
  flags: Flags<Options>
  positionals: string[]
}

/** Splits a command line without judging it, so that `--help` and `--json` can be honoured even if the rest is wrong. */
export function scanArguments(syntax: Syntax, argv: string[]) {
  const options = Object.fromEntries(
    Object.entries({ ...syntax.options, help: { short: 'h' } as Omit<Option, 'help'> }).map(
      ([name, { value, short }]) => [
        name,
        { type: value ? ('string' as const) : ('boolean' as const), ...(short && { short }) },
      ],
    ),
  )
  return parseArgs({ args: argv, options, strict: false, tokens: true })
}

/** The values of one option, from a command line that may be wrong in other ways. */
export function scannedValues({ tokens }: ReturnType<typeof scanArguments>, option: string): string[] {
  return tokens.flatMap((token) =>
    token.kind === 'option' && token.name === option && !isNextOption(token) ? (token.value ?? []) : [],
  )
}

/** An option that lacks its value takes the next option for it. */
function isNextOption({
  value = '',
  inlineValue,
}: {
  value?: string | undefined
  inlineValue?: boolean | undefined
}): boolean {
  return /^-[^\d]/.test(value) && !inlineValue
}

/** Keeps every value exactly as typed, and refuses what it does not know. */
export function parseArguments<const Options extends Record<string, Option>>(
  name: string,
  syntax: Syntax<Options>,
  argv: string[],
): Arguments<Options> {
  const refuse = (message: string, hint = `See \`tea ${name} --help\`.`) => new TeaError('USAGE', message, { hint })
  const { tokens, positionals } = scanArguments(syntax, argv)
  const flags: Record<string, boolean | string | string[] | undefined> = {}
  for (const [key, { repeats, value }] of Object.entries(syntax.options))
    flags[key] = repeats ? [] : value ? undefined : false

  for (const token of tokens) {
    if (token.kind !== 'option') continue
    const option = Object.hasOwn(syntax.options, token.name) ? syntax.options[token.name] : undefined
    const { rawName, value } = token
    if (!option) {
      const guess = rawName.startsWith('--') && closestOf(token.name, Object.keys(syntax.options))
      throw refuse(`Unknown option ${rawName}.`, guess ? `Did you mean --${guess}?` : undefined)
    }
    const held = flags[token.name]
    if (!option.value) {
      if (value !== undefined) throw refuse(`${rawName} takes no value.`)
      flags[token.name] = true
    } else if (value === undefined || (isNextOption(token) && !option.takesFlags)) {
      throw refuse(`${rawName} needs a value.`, `Write ${rawName} <${option.value}>.`)
    } else if (value === '' && !option.takesFlags) {
      // An empty path would mean the current folder, which a script with an unset variable never meant.
      throw refuse(`${rawName} was given an empty value.`, `Write ${rawName} <${option.value}>, or leave it out.`)
    } else if (Array.isArray(held)) held.push(value)
    else if (held === undefined || held === value) flags[token.name] = value
    else throw refuse(`${rawName} was given twice, as ${JSON.stringify(held)} and ${JSON.stringify(value)}.`)
  }

  const slots = syntax.usage?.match(/[<[][^>\]]+[>\]]/g) ?? []
  const missing = slots.filter((slot) => slot.startsWith('<'))[positionals.length]
  if (missing) throw refuse(`${missing} is missing.`, `For example: tea ${syntax.examples[0]}`)
  const extra = slots.at(-1)?.includes('...') ? undefined : positionals[slots.length]
  if (extra !== undefined) throw refuse(`Unexpected argument ${JSON.stringify(extra)}.`)
  return { flags: flags as Flags<Options>, positionals }
}

export function parseCount(option: string, text: string, min = 0, max = Number.MAX_SAFE_INTEGER): number {
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
  const range = max === Number.MAX_SAFE_INTEGER ? `${min} or more` : `from ${min} to ${max}`
  throw new TeaError('USAGE', `${option} cannot be ${JSON.stringify(text)}.`, {
    hint: `Give a whole number, ${range}.`,
  })
}

export function parseChoice<const T extends string>(option: string, text: string, choices: readonly T[]): T {
  const choice = choices.find((each) => each === text)
  if (choice !== undefined) return choice
  throw new TeaError('USAGE', `${option} cannot be ${JSON.stringify(text)}.`, {
    hint: `Choose one of: ${choices.join(', ')}.`,
  })
}
