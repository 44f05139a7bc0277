import { recoverBeforeWriting } from '../run/recovery.ts'
import { push } from '../store/remote/push.ts'
import { resolveRev } from '../store/revs.ts'
import { conflictDiagnostic, moveLine, purgeLine, REMOTE_OPTIONS, remoteOf, transferText } from './remote-options.ts'
import { ALLOW_OPTION, noteOutput } from './sharing-options.ts'
import { storeCommand } from './store-command.ts'
import { plural } from './text.ts'

export default storeCommand({
  usage: '<url> [rev...]',
  about: [
    'The URL is s3://bucket/prefix or a folder. With no REV it sends every run that was not imported.',
    'Signatures, tags, publications and purges go too. It exits 1 if someone else published the same scope; the runs are sent all the same.',
  ],
  options: {
    ...REMOTE_OPTIONS,
    ...ALLOW_OPTION,
    replace: { help: "Let this worktree's publications and tags replace conflicting ones" },
    yes: { short: 'y', help: 'Do not ask before destroying purged bytes on the remote' },
  },
  examples: ['push s3://team-evidence/app', 'push /mnt/share/evidence latest'],
  async run({ flags, positionals: [url = '', ...revs], openProject, cwd, terminal }) {
    const project = await openProject({ writes: true })
    await recoverBeforeWriting(project)
    const pushed = await push(project, {
      ...remoteOf(url, cwd, flags),
      allow: flags.allow,
      replace: flags.replace,
      runs: revs.length > 0 ? await Promise.all(revs.map((rev) => resolveRev(project, rev))) : undefined,
      onProgress: (count) => terminal.progress(() => `Packing: ${plural(count, 'object')}`),
      async confirmPurges(purges) {
        if (flags.yes) return
        terminal.warn(purges.map(purgeLine).join('\n'))
        await terminal.confirm('Destroy those bytes on the remote too?')
      },
    })
    if (!url.startsWith('s3://')) await noteOutput(project, pushed.address)
    const diagnostics = pushed.conflicts.map(conflictDiagnostic)
    const lines = [
      ...pushed.refs.map(({ name, local, remote }) => moveLine(name, remote, local)),
      ...pushed.purges.map(purgeLine),
    ]
    return {
      data: pushed,
      diagnostics,
      text: () =>
        transferText(`Pushed ${plural(pushed.runs.length, 'run')} to ${url}`, pushed.traffic, lines, diagnostics),
    }
  },
})
