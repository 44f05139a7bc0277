import { isUtf8 } from 'node:buffer'
import { TeaError } from '../errors.ts'
import { shortId } from '../store/link.ts'
import { LARGE_OBJECT_BYTES } from '../store/pack.ts'
import { resolveRev, splitRevPath } from '../store/revs.ts'
import { findRunFile } from '../store/run-files.ts'
import { storeCommand } from './store-command.ts'
import { escapeControls } from './text.ts'

export default storeCommand({
  usage: '<rev:path>',
  about: ['A pipe or a file gets the exact bytes. A terminal gets control characters as escapes.'],
  options: {},
  examples: ['cat latest:input/package.json', 'cat latest:attempt-1/prompt.txt'],
  async run({ flags, positionals: [text = ''], openProject, terminal }) {
    const project = await openProject()
    const { objects } = project.store
    const { rev, path } = splitRevPath(text)
    const run = await resolveRev(project, rev)
    const entry = path === '' ? undefined : findRunFile(objects, run, path)
    if (!entry || entry.kind === 'directory') {
      const folder = path === '' ? shortId(run.id) : `${shortId(run.id)}:${path}`
      throw new TeaError('NOT_A_FILE', `${text} is a folder.`, { hint: `\`tea ls ${folder}\` lists its files.` })
    }
    if (entry.kind === 'withheld') {
      throw new TeaError(
        'FILE_WITHHELD',
        `${path} is a credential file, so it was withheld: its bytes were never stored.`,
        {
          hint: 'Get it from where your secrets are kept.',
          kind: 'check',
        },
      )
    }
    const { link, sizeBytes } = entry
    if (flags.json) {
      if (sizeBytes > LARGE_OBJECT_BYTES) {
        throw new TeaError('OBJECT_TOO_LARGE', `${path} is too large for the JSON envelope.`, {
          hint: 'Leave out --json.',
        })
      }
      const bytes = objects.read(link)
      const encoding = isUtf8(bytes) ? 'utf8' : 'base64'
      return {
        data: { run: run.id, path, sha256: link.hash, sizeBytes, encoding, content: bytes.toString(encoding) },
        text: () => '',
      }
    }
    // What is printed cannot be taken back, so a file that streams is checked first.
    if ((objects.sizeOf(link.hash) ?? 0) > LARGE_OBJECT_BYTES) objects.verify(link)
    await terminal.printBytes(terminal.isInteractive ? asText(objects.stream(link)) : objects.stream(link))
    return { data: null, text: () => '' }
  },
})

function* asText(chunks: Iterable<Uint8Array>): Generator<Buffer> {
  const decoder = new TextDecoder()
  for (const chunk of chunks)
    yield Buffer.from(escapeControls(decoder.decode(chunk, { stream: true }).replaceAll('\r\n', '\n')))
  yield Buffer.from(decoder.decode())
}
