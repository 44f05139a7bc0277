import { TeaError } from '../errors.ts'
import { recoverBeforeWriting } from '../run/recovery.ts'
import { replayFindings } from '../run/replay-findings.ts'
import { shortId } from '../store/link.ts'
import { publish } from '../store/publication.ts'
import { resolveRev } from '../store/revs.ts'
import { replay } from '../workflows/replay.ts'
import { publicationOutcome } from './publication-outcome.ts'
import { storeCommand } from './store-command.ts'

export default storeCommand({
  usage: '<rev>',
  about: [
    'The run is replayed first. Its reports are written as a whole or not at all, and `tea undo` takes them back.',
  ],
  options: {},
  examples: ['publish runs/trace/epic-4~1'],
  async run({ positionals: [rev = ''], openProject, terminal }) {
    const project = await openProject({ writes: true })
    const run = await resolveRev(project, rev)
    const replayed = await terminal.during('Rehashing and judging again', () => replay(project.store.objects, run))
    // A run judged by earlier rules is what it always was; one whose evidence does not bear it out is not valid.
    // Bytes that were purged on purpose are no reason to refuse it, but damage is.
    const isDamaged = replayed.unchecked.some(({ state }) => state !== 'purged')
    if (isDamaged || (replayed.cause === 'evidence' && replayed.differences.length > 0)) {
      const message = `Run ${shortId(run.id)} cannot be published. ${replayFindings(replayed).join(' ')}`
      throw new TeaError('NOT_PUBLISHABLE', message, {
        hint: isDamaged ? 'Run `tea fsck --repair`.' : 'Trace that scope again.',
        kind: 'check',
      })
    }
    await recoverBeforeWriting(project)
    return publicationOutcome(await publish(project, run))
  },
})
