import type { Command } from '../command.ts'
import { VERBS } from './verbs.ts'

export default {
  async main(invocation) {
    const { argv } = invocation
    let at = 0
    while (/^--(json$|debug$|store\b|project-root\b)/.test(argv[at] ?? ''))
      at += /^--(json|debug)$|=/.test(argv[at] ?? '') ? 1 : 2
    const verb = VERBS.find(({ name }) => name === argv[at])
    if (!verb) return (await import('./overview.ts')).runWithoutVerb(invocation, argv.slice(at))
    const { default: command } = await verb.load()
    return command.main({ ...invocation, name: verb.name, argv: argv.toSpliced(at, 1) })
  },
} satisfies Command
