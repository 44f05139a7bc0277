import { shortId } from '../store/link.ts'
import { parseCount } from './arguments.ts'
import { storeCommand } from './store-command.ts'
import { cyan, dim, formatTime } from './text.ts'
import { table } from './text-table.ts'

/** Steps inside another operation, which say little by themselves. */
const INNER_VERBS = ['start', 'begin', 'merge']

export default storeCommand({
  options: {
    'max-count': { short: 'n', value: 'n', help: 'List at most this many' },
    all: { help: 'Include inner steps: the start of an attempt or of a change of files, and merges of packs' },
  },
  examples: ['op log -n 10'],
  async run({ flags, openProject }) {
    const limit = flags['max-count'] === undefined ? Number.POSITIVE_INFINITY : parseCount('-n', flags['max-count'])
    const { store } = await openProject()
    const operations: {
      id: string
      number: number
      parent: string | null
      time: string
      verb: string
      subject: string
    }[] = []
    for (let number = store.state.number; number > 0 && operations.length < limit; number--) {
      const { id, operation } = store.log.read(number)
      const { parent, time, verb, subject } = operation
      if (flags.all || !INNER_VERBS.includes(verb)) operations.push({ id, number, parent, time, verb, subject })
    }
    const rows = () =>
      operations.map((each) => [
        String(each.number),
        cyan(shortId(each.id)),
        dim(formatTime(each.time)),
        each.verb,
        each.subject,
      ])
    return { data: { operations }, text: () => table(rows()) || 'No operations.' }
  },
})
