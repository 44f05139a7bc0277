import { withApp } from '../../workflows/tavo/app.ts'
import { inventoryOf, type Module } from '../../workflows/tavo/inventory.ts'
import { table } from '../text-table.ts'
import { tavoCommand } from './tavo-command.ts'

export default tavoCommand({
  options: {},
  examples: ['tavo inventory --json'],
  async run(call) {
    const data = await withApp(call, 'paths', inventoryOf)
    const rowsOf = (kind: string, modules: Module[]) => modules.map(({ name, file }) => [kind, name, file])
    const rows = () => [
      ...data.pages.map(({ path, file }) => ['route', path, file]),
      ...rowsOf('layout', data.layouts),
      ...rowsOf('component', data.components),
      ...rowsOf('store', data.stores),
    ]
    return { data, fingerprint: data.publicExports, text: () => table(rows()) || 'The app is empty.' }
  },
})
