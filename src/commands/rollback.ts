import { recoverBeforeWriting } from '../run/recovery.ts'
import { rollback } from '../store/publication.ts'
import { publicationOutcome } from './publication-outcome.ts'
import { storeCommand } from './store-command.ts'

export default storeCommand({
  usage: '[key]',
  about: ['The key may be left out when only one scope is published. No run is removed.'],
  options: {},
  examples: ['rollback epic-4'],
  async run({ positionals: [key], openProject }) {
    const project = await openProject({ writes: true })
    await recoverBeforeWriting(project)
    return publicationOutcome(await rollback(project, key))
  },
})
