import { withApp } from '../../workflows/tavo/app.ts'
import { table } from '../text-table.ts'
import { tavoCommand } from './tavo-command.ts'

export default tavoCommand({
  options: {},
  examples: ['tavo routes', 'tavo routes --json'],
  run: (call) =>
    withApp(call, 'paths', async (app) => {
      const [{ pagesDir }, routes] = [await app.config(), await app.routes()]
      return {
        data: { pagesDir, routes },
        fingerprint: routes,
        text: () => table(routes.map(({ path, file }) => [path, file])) || `There are no routes in ${pagesDir}.`,
      }
    }),
})
