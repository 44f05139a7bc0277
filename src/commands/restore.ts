import { resolve } from 'node:path'
import { TeaError } from '../errors.ts'
import { shortId } from '../store/link.ts'
import { restoreTree } from '../store/restore.ts'
import { resolveRev, splitRevPath } from '../store/revs.ts'
import { findRunFile } from '../store/run-files.ts'
import { tuneForFrames } from './engine-tuning.ts'
import { storeCommand } from './store-command.ts'
import { cyan, formatSize, oneLine, plural, yellow } from './text.ts'

const REASONS = {
  withheld: 'is a credential file, and was withheld',
  purged: 'was purged',
  repository: 'is a nested repository, whose files were not frozen',
}

export default storeCommand({
  usage: '<rev>',
  about: ['REV:PATH writes another folder of the run, such as output or attempt-1.'],
  options: { to: { value: 'dir', help: 'A new or empty folder (required)' } },
  examples: ['restore latest --to ../as-it-was', 'restore latest:output --to reports'],
  async run({ flags, positionals: [text = ''], openProject, cwd, terminal }) {
    if (!flags.to) throw new TeaError('USAGE', '--to is missing.', { hint: 'Name a new or empty folder: --to DIR.' })
    tuneForFrames()
    const project = await openProject()
    const { objects, host } = project.store
    const { rev, path } = splitRevPath(text)
    const run = await resolveRev(project, rev)
    const entry = findRunFile(objects, run, path || 'input')
    if (entry.kind !== 'directory')
      throw new TeaError('USAGE', `${text} is a file.`, { hint: `Use \`tea cat ${text}\`.` })
    const to = resolve(cwd, flags.to)
    const { fileCount, skipped } = await restoreTree(host.disk, objects, entry.link, to, {
      storePath: project.store.path,
      onProgress: (writtenBytes) =>
        terminal.progress(() => `Writing: ${formatSize(writtenBytes)} of ${formatSize(entry.sizeBytes)}`),
    })
    const messages = skipped.map(({ path: file, reason }) => ({ file, message: `${file} ${REASONS[reason]}.` }))
    return {
      data: { run: run.id, to, fileCount, skipped },
      diagnostics: messages.map((each) => ({ code: 'NOT_RESTORED', level: 'warning', ...each })),
      text: () =>
        [
          `Wrote ${plural(fileCount, 'file')} of run ${cyan(shortId(run.id))} to ${oneLine(to)}`,
          ...messages.map(({ message }) => `  ${yellow('not written:')} ${oneLine(message)}`),
        ].join('\n'),
    }
  },
})
