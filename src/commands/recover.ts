import { recover } from '../run/recovery.ts'
import { shortId } from '../store/link.ts'
import { seriesOf } from '../store/ref-names.ts'
import { storeCommand } from './store-command.ts'
import { cyan, oneLine, red } from './text.ts'

export default storeCommand({
  about: [
    'It puts back the files of a change that was cut short, and seals killed runs as interrupted.',
    'Every writing command does the same first.',
  ],
  options: { force: { help: 'Also take over from a process that cannot be shown to be dead, as on another machine' } },
  examples: ['recover'],
  async run({ flags, openProject }) {
    const { restored, conflicts, sealed } = await recover(await openProject(), { force: flags.force })
    const diagnostics = conflicts.map(({ path, savedAs }) => ({
      code: 'RECOVERY_CONFLICT',
      level: 'error' as const,
      file: path,
      message: `${path} was edited after the interruption and stays as it is${savedAs ? `; its old version is ${savedAs}` : ''}`,
    }))
    const lines = [
      ...restored.map((path) => `Put back ${oneLine(path)}`),
      ...diagnostics.map(({ message }) => `${red('Conflict:')} ${oneLine(message)}`),
      ...sealed.map((run) => `Sealed ${seriesOf(run)} as interrupted run ${cyan(shortId(run.id))}`),
    ]
    return {
      data: { restored, conflicts, sealed: sealed.map(({ id }) => id) },
      diagnostics,
      text: () => lines.join('\n') || 'Nothing to recover.',
    }
  },
})
