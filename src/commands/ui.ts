import { resolveRev } from '../store/revs.ts'
import { serve } from '../viewer/server.ts'
import { parseCount } from './arguments.ts'
import { storeCommand } from './store-command.ts'
import { cyan, dim } from './text.ts'

export default storeCommand({
  usage: '[rev]',
  about: ['It is read-only and on loopback. Whoever has the address can read the whole store until you stop it.'],
  options: { port: { value: 'n', help: 'The port; by default any free one' } },
  examples: ['ui', 'ui latest --port 4400'],
  async run({ flags, positionals: [rev], openProject }) {
    const port = flags.port === undefined ? 0 : parseCount('--port', flags.port, 0, 65535)
    const project = await openProject()
    const route = rev === undefined ? '' : `#/run/${(await resolveRev(project, rev)).id}`
    // The server outlives the command, which closes the store. Each request opens its newest state again.
    const url = (await serve(project, { port })).url + route
    return {
      data: { url },
      text: () => `${cyan(url)}\n${dim('Open that address in a browser. Ctrl-C stops the server.')}`,
    }
  },
})
