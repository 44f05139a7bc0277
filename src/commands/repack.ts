import { TeaError } from '../errors.ts'
import { repack } from '../store/remote/repack.ts'
import { emptyScopeNote, REMOTE_OPTIONS, remoteOf, SCOPE_OPTIONS, scopesOf, transferText } from './remote-options.ts'
import { storeCommand } from './store-command.ts'
import { plural } from './text.ts'

export default storeCommand({
  usage: '<url>',
  about: [
    'Many small pushes scatter the files of the latest runs over as many packs, and a new machine must read each.',
    'This copies them into one, on the remote. It deletes nothing, and writes nothing while the packs are few.',
  ],
  options: { ...SCOPE_OPTIONS, ...REMOTE_OPTIONS },
  examples: ['repack s3://team-evidence/app --scope system'],
  async run({ flags, positionals: [url = ''], openProject, cwd }) {
    if (flags.scope.length === 0)
      throw new TeaError('USAGE', 'repack needs a scope.', { hint: 'Add each --scope KEY that your machines pull.' })
    const scopes = scopesOf(flags)
    const repacked = await repack(await openProject({ writes: true }), { ...remoteOf(url, cwd, flags), ...scopes })
    const { objectCount, packCount, traffic } = repacked
    const diagnostics = repacked.emptyScopes.map(emptyScopeNote)
    const lead =
      packCount === 0
        ? `Nothing is scattered on ${url}`
        : `Gathered ${plural(objectCount, 'object')} from ${plural(packCount, 'pack')} on ${url}`
    return { data: repacked, diagnostics, text: () => transferText(lead, traffic, [], diagnostics) }
  },
})
