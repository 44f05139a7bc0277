import { withApp } from '../../workflows/tavo/app.ts'
import { dim } from '../text.ts'
import { table } from '../text-table.ts'
import { tavoCommand } from './tavo-command.ts'

export default tavoCommand({
  options: {},
  examples: ['tavo info --json'],
  run: (call) =>
    withApp(call, 'paths', async (app) => {
      const { pagesDir, cssEntries } = await app.config()
      const data = {
        root: '.',
        packageManager: app.packageManager(),
        pagesDir,
        routesCount: (await app.routes()).length,
        ssrEntry: app.isFile('server.mjs') ? 'server.mjs' : null,
        generatedDir: '.tavo/generated',
        buildDir: '.tavo/build',
        cssEntries,
        validationCommands: ['tavo check', 'tavo build'],
      }
      const shown = Object.entries({ ...data, root: app.root })
      return { data, text: () => table(shown.map(([key, value]) => [dim(key), [value ?? 'none'].flat().join(', ')])) }
    }),
})
