import { recoverBeforeWriting } from '../run/recovery.ts'
import { undo } from '../store/undo.ts'
import { storeCommand } from './store-command.ts'
import { indent } from './text.ts'
import { table } from './text-table.ts'

export default storeCommand({
  about: [
    'It reverses a publication, rollback, tag, change or set-up; run it again to go further back.',
    'It never removes a run, and refuses as a whole if one of the files has changed since.',
  ],
  options: {},
  examples: ['undo'],
  async run({ openProject }) {
    const project = await openProject({ writes: true })
    await recoverBeforeWriting(project)
    const { verb, subject, files } = await undo(project)
    const changes = files.map(({ path, before }) => ({ path, change: before ? 'restored' : 'removed' }))
    return {
      data: { verb, subject, files: changes },
      text: () =>
        `Undid ${verb} ${subject}\n${indent(table(changes.map(({ path, change }) => [change, path])))}`.trimEnd(),
    }
  },
})
