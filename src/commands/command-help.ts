import type { Option, Syntax } from './arguments.ts'
import { bold, cyan, flowing, indent } from './text.ts'
import { table } from './text-table.ts'

/** The text of `tea NAME --help`. */
export function commandHelp(name: string, summary: string, { usage, about = [], options, examples }: Syntax): string {
  const all: Record<string, Option> = { ...options, help: { short: 'h', help: 'Show this help' } }
  const rows = Object.entries(all).map(([option, { help, short, value, repeats }]) => [
    cyan(`${short ? `-${short}, ` : ''}--${option}`) + (value ? ` <${value}>` : ''),
    flowing(repeats ? `${help} (may be repeated)` : help),
  ])
  // Whatever follows `--` belongs to another program, so options come before it.
  const words = usage?.startsWith('[--]') ? ['[options]', usage] : [usage, '[options]']
  const section = (title: string, text: string) => `${bold(title)}\n${indent(text)}`
  return [
    [`${summary}.`, ...about].map(flowing).join('\n'),
    section('Usage', ['tea', name, ...words].filter(Boolean).join(' ')),
    section('Options', table(rows)),
    section(examples.length === 1 ? 'Example' : 'Examples', examples.map((example) => `tea ${example}`).join('\n')),
  ].join('\n\n')
}
