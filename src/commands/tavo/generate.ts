import { asDiagnostic } from '../../verify/change/refusal.ts'
import { readBounded, readNamedFile } from '../../workflows/tavo/input.ts'
import { readSpec, validateSpecFile } from '../../workflows/tavo/spec-file.ts'
import type { Outcome } from '../outcome.ts'
import { oneLine } from '../text.ts'
import { deferSignals, type TavoCall, tavoCommand, usageError } from './tavo-command.ts'

const OPTIONS = {
  loader: { help: 'Give a page a loader' },
  seo: { help: 'Give a page a title and a description with Seo' },
  'typed-route': { help: 'Define a page with defineRoutePage' },
  props: { help: 'Give a component typed props' },
  shape: { value: 'a,b', help: 'The keys of a store' },
  parts: { value: 'a,b', help: 'The parts of a feature: page, component, store, action, layout' },
  'from-json': { value: 'file', help: 'Read a spec, or a list of specs, from a file' },
  'from-stdin': { help: 'Read that from standard input' },
  'validate-spec': { value: 'file', help: 'Only check a spec file' },
  'dry-run': { help: 'List the files, and write nothing' },
  force: { help: 'Replace files that exist; `tea undo` brings them back' },
} as const

export default tavoCommand({
  usage: '[kind] [name]',
  about: ['The kind is page, component, store, layout, 404, error, action or feature. All files are written, or none.'],
  options: OPTIONS,
  examples: ["tavo generate page 'blog/[id]' --loader --seo", 'tavo generate --from-json spec.json --dry-run'],
  commandOf: ({ has }) => (has('validate-spec') ? 'generate-validate' : undefined),
  printsJson: ({ has }) => has('validate-spec') || has('dry-run'),
  async run(call) {
    const { flags, root, terminal } = call
    const { 'from-json': file, 'from-stdin': isPiped, 'validate-spec': validated, 'dry-run': dryRun, force } = flags
    const typed = typedSpec(call)
    if ([typed, file, isPiped || undefined, validated].filter((source) => source !== undefined).length !== 1) {
      const sources = 'a kind with its options, --from-json, --from-stdin and --validate-spec'
      throw usageError(`Give exactly one of ${sources}.`, 'See `tavo generate --help`.')
    }
    if (validated !== undefined) return validate(root, validated)

    const read = (limitBytes: number) =>
      file === undefined ? readBounded(terminal.stdin, limitBytes, 'The spec') : readNamedFile(root, file, limitBytes)
    const spec = typed ?? (await readSpec(file ?? 'The spec', read))
    const { generate } = await import('../../workflows/tavo/generate.ts')
    const project = await call.openProject({ writes: !dryRun })
    const { files, diagnostics } = await generate(project, spec, { dryRun, force, onWriting: deferSignals })
    const next = { command: 'tavo generate --from-json <file>', reason: 'Without --dry-run, the files are written.' }
    return {
      data: { dryRun, files },
      diagnostics,
      nextActions: dryRun && files.length > 0 ? [next] : [],
      fingerprint: files.map(({ target }) => `${root}/${target}`),
      text: () => files.map(({ kind, target }) => `Generated ${kind}: ${oneLine(`${root}/${target}`)}`).join('\n'),
    }
  },
})

/** The spec that the command line spells out, if it has any part of one. */
function typedSpec({ positionals: [kind, name], flags }: TavoCall<typeof OPTIONS>): object | undefined {
  const { loader, seo, 'typed-route': typedRoute, props, shape } = flags
  const parts = flags.parts?.split(',').map((part) => part.trim())
  const fields = Object.entries({ kind, name, loader, seo, typedRoute, props, shape, parts })
  const given = fields.filter(([, value]) => value !== undefined && value !== false)
  return given.length > 0 ? Object.fromEntries(given) : undefined
}

async function validate(root: string, file: string): Promise<Outcome> {
  const { spec, problems } = await validateSpecFile(root, file)
  const diagnostics = problems.map((problem) => asDiagnostic(problem))
  return { data: { file }, diagnostics, fingerprint: spec, text: () => '' }
}
