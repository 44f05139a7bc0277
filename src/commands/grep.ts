import { buffer } from 'node:stream/consumers'
import { TeaError } from '../errors.ts'
import { decodeText } from '../parse.ts'
import type { Hash } from '../store/link.ts'
import { resolveRev } from '../store/revs.ts'
import { type GrepResult, grep } from '../store/upkeep/grep.ts'
import { placeText } from './run-ids.ts'
import { storeCommand } from './store-command.ts'
import { dim, oneLine, plural, red } from './text.ts'

export default storeCommand({
  usage: '<text> [rev...]',
  about: [
    'It looks for the exact text, also as JSON escapes it and in UTF-16, in every pack, the vault, caches and evidence folders.',
    'It prints where the text is, never the text. With `-` for the text it reads it from stdin, which keeps a secret out of your shell history.',
  ],
  options: {},
  examples: ['grep internal.example.com', 'grep - < leaked-token.txt', 'grep TODO latest'],
  async run({ positionals: [typed = '', ...revs], openProject, terminal }) {
    const text = typed === '-' ? decodeText(await buffer(terminal.stdin), 'The input').replace(/[\r\n]+$/, '') : typed
    if (text === '')
      throw new TeaError('USAGE', 'The text to look for is empty.', { hint: 'For example: tea grep TEXT' })
    const project = await openProject({ checks: true })
    const runs: Hash[] = []
    for (const rev of revs) runs.push((await resolveRev(project, rev)).id)
    const result = await grep(project.store, text, runs.length > 0 ? runs : undefined)
    const { length } = result.unsearched
    const message = `${plural(length, 'damaged object or pack', 'damaged objects or packs')} could not be searched. Run \`tea fsck\`.`
    return {
      data: result,
      diagnostics: length > 0 ? [{ code: 'NOT_SEARCHED', level: 'error', message }] : [],
      text: () => [...describe(result), ...(length > 0 ? [red(message)] : [])].join('\n'),
    }
  },
})

function describe({ matches, files }: GrepResult): string[] {
  const lines = matches.flatMap(({ object, line, places, isName }) => {
    if (places.length === 0)
      return `${object} ${dim('(a name, a record, or a file that no run holds and `tea gc` removes)')}`
    if (isName)
      return places.map(
        (place) => `${placeText(place)}  ${dim('(a name in this folder, which goes only with the run)')}`,
      )
    return places.map((place) => `${placeText(place)}  ${dim(`line ${line}${place.run ? '' : `, object ${object}`}`)}`)
  })
  const all = [
    ...lines,
    ...files.map(
      ({ path, line, object }) => `${oneLine(path)}  ${dim(`line ${line}${object ? `, object ${object}` : ''}`)}`,
    ),
  ]
  return all.length > 0 ? all : ['No stored file holds that text.']
}
