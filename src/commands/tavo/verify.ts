import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { shortId } from '../../store/link.ts'
import { splitFileList } from '../../verify/change/verify-command.ts'
import { type Verification, verifyAt } from '../../workflows/tavo/verify.ts'
import { green, plural, red } from '../text.ts'
import { tavoCommand, usageError } from './tavo-command.ts'

export default tavoCommand({
  about: ['With a receipt it compares the hashes of the changed files, in any project. It writes nothing.'],
  options: {
    receipt: { value: 'file', help: 'The saved output of `tavo change`' },
    files: { value: 'a,b', repeats: true, help: 'Verify only these files, and all that they affect' },
    spec: { value: 'file', help: 'Also validate a generator spec' },
    smoke: { help: 'Also check syntax, imports and default exports' },
    'no-project-scripts': { help: "Run none of the project's code: no script, config or plugin" },
  },
  examples: [
    'tavo verify --receipt receipt.json --smoke --no-project-scripts --json',
    'tavo verify --files src/lib/api.ts',
  ],
  async run({ flags, root, env, onManyFiles, openProject }) {
    if (flags.receipt === '') throw usageError('--receipt is empty.', 'Name the saved output of `tavo change`.')
    const files = flags.files.flatMap((list) =>
      splitFileList(list, (path) => path !== '' && existsSync(resolve(root, path))),
    )
    const options = { ...flags, files, projectScripts: !flags['no-project-scripts'] }
    const verification = await verifyAt({ root, env, onManyFiles }, openProject, options)
    const { ok, data, diagnostics } = verification
    const reason = ok ? 'Only a build shows that the app bundles.' : 'List the fixes that are safe to apply.'
    return {
      data,
      diagnostics,
      nextActions: 'nextCommands' in data ? data.nextCommands.map((command) => ({ command, reason })) : [],
      fingerprint: { files: data.files, routes: 'routes' in data ? data.routes.map(({ file }) => file) : [] },
      text: () => summaryOf(verification),
    }
  },
})

function summaryOf({ ok, data }: Verification): string {
  const word = ok ? green('Verified') : red('Not verified')
  if (!('routes' in data)) return word
  const scope = data.files.length > 0 ? plural(data.files.length, 'file') : 'the whole project'
  const lines = [`${word}: ${scope}${data.routes.length > 0 ? `, ${plural(data.routes.length, 'route')}` : ''}`]
  if (data.receipt?.run) lines.push(`The receipt is that of run ${shortId(data.receipt.run)}`)
  else if (data.receipt) lines.push('This store did not record the receipt, so only its hashes were checked.')
  return lines.join('\n')
}
