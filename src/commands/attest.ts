import { dirname } from 'node:path'
import { TeaError } from '../errors.ts'
import { recoverBeforeWriting } from '../run/recovery.ts'
import { keyIdOf } from '../store/attestation/keys.ts'
import { makeFolders, replaceFile } from '../store/disk-files.ts'
import { shortId } from '../store/link.ts'
import { resolveRev } from '../store/revs.ts'
import { attest } from '../workflows/attest.ts'
import { noteOutput, outputPath, readKey } from './sharing-options.ts'
import { storeCommand } from './store-command.ts'
import { cyan, oneLine, verdictWord } from './text.ts'

export default storeCommand({
  usage: '<rev>',
  about: [
    'The run is replayed first. The signature is an in-toto Statement in a DSSE envelope, which bundles and pushes carry.',
  ],
  options: {
    key: { value: 'file', help: 'An Ed25519 private key in PEM form (required)' },
    output: { short: 'o', value: 'file', help: 'Also write the envelope to this file' },
  },
  examples: ['attest latest --key ../ci.key', 'attest latest --key ../ci.key -o gate.intoto.jsonl'],
  async run({ flags, positionals: [rev = ''], openProject, cwd }) {
    if (!flags.key)
      throw new TeaError('USAGE', '--key is missing.', {
        hint: 'Make a key with `tea keygen -o FILE`, and pass --key FILE.',
      })
    const key = readKey('private', cwd, flags.key)
    const project = await openProject({ writes: true })
    const { store } = project
    const run = await resolveRev(project, rev)
    const path =
      flags.output && outputPath(project, cwd, flags.output, (head) => head.toString().startsWith('{"payload":'))
    await recoverBeforeWriting(project)
    const { statement, envelope } = await attest(store, run, key)
    if (path) {
      makeFolders(store.host.disk, dirname(path))
      replaceFile(store.host.disk, path, [Buffer.from(`${JSON.stringify(envelope)}\n`)], { sync: true })
      await noteOutput(project, path)
    }
    const keyId = keyIdOf(key)
    const signed = `Signed run ${cyan(shortId(run.id))} (${verdictWord(run.outcome ?? run.status)}) with key ${shortId(keyId)}`
    return {
      data: { run: run.id, keyId, statement, envelope },
      text: () => (flags.output ? `${signed}\n  ${oneLine(flags.output)}` : signed),
    }
  },
})
