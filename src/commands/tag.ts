import { TeaError } from '../errors.ts'
import { recoverBeforeWriting } from '../run/recovery.ts'
import { shortId } from '../store/link.ts'
import { resolveRev } from '../store/revs.ts'
import { listTags, setTag } from '../store/tags.ts'
import { storeCommand } from './store-command.ts'
import { cyan } from './text.ts'
import { table } from './text-table.ts'

export default storeCommand({
  usage: '[name] [rev]',
  about: ['The run is `latest` unless a REV is given. A tagged run is never forgotten.'],
  options: { delete: { short: 'd', help: 'Remove the tag' }, force: { short: 'f', help: 'Move a tag that exists' } },
  examples: ['tag v1.0 published/trace/epic-4', 'tag', 'tag -d v1.0'],
  async run({ flags, positionals: [name, rev], openProject }) {
    if (flags.delete && (name === undefined || rev !== undefined)) {
      throw new TeaError('USAGE', '--delete takes one tag.', { hint: 'For example: tea tag -d v1.0' })
    }
    const project = await openProject({ writes: name !== undefined })
    if (name === undefined) {
      const tags = listTags(project)
      return { data: { tags }, text: () => table(tags.map((tag) => [tag.name, cyan(shortId(tag.run))])) || 'No tags.' }
    }
    const run = flags.delete ? null : (await resolveRev(project, rev ?? 'latest')).id
    await recoverBeforeWriting(project)
    await setTag(project, name, run, { force: flags.force })
    return {
      data: { name, run },
      text: () => (run ? `${name} names run ${cyan(shortId(run))}` : `Removed the tag ${name}`),
    }
  },
})
