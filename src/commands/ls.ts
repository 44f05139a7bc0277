import { childPath } from '../store/names.ts'
import { resolveRev, splitRevPath } from '../store/revs.ts'
import { findRunFile, runRoot } from '../store/run-files.ts'
import { type Entry, readTree, walkTree } from '../store/tree.ts'
import { storeCommand } from './store-command.ts'
import { dim, formatSize } from './text.ts'
import { table } from './text-table.ts'

export default storeCommand({
  usage: '[rev:path]',
  about: ['A run holds input/ (the frozen project), attempt-N/ and output/.'],
  options: { shallow: { help: 'List one level, with folders, instead of every file' } },
  examples: ['ls latest', 'ls latest:output', 'ls latest:input --shallow'],
  async run({ flags, positionals: [text = 'latest'], openProject }) {
    const project = await openProject()
    const { objects } = project.store
    const { rev, path: typed } = splitRevPath(text)
    const path = typed
      .split('/')
      .filter((name) => name !== '' && name !== '.')
      .join('/')
    const run = await resolveRev(project, rev)
    const top = path === '' ? undefined : findRunFile(objects, run, path)
    const children = top?.kind === 'directory' ? readTree(objects, top.link) : runRoot(objects, run)
    const level: [string, Entry][] =
      top && top.kind !== 'directory'
        ? [[path, top]]
        : Array.from(children, ([name, entry]) => [childPath(path, name), entry])
    const listed = level.flatMap(([at, entry]) =>
      entry.kind === 'directory' && !flags.shallow ? [...walkTree(objects, entry.link, at)] : [[at, entry] as const],
    )
    const files = listed.map(([at, { kind, sizeBytes, link }]) => ({
      path: at,
      kind,
      sizeBytes,
      sha256: link?.hash ?? null,
      purged: link !== null && objects.isPurged(link.hash),
    }))
    const rows = () =>
      files.map(({ path: at, kind, sizeBytes, purged }) => [
        dim(purged ? 'purged' : kind),
        kind === 'withheld' ? '' : formatSize(sizeBytes).padStart(10),
        kind === 'directory' ? `${at}/` : at,
      ])
    return { data: { run: run.id, files }, text: () => table(rows()) }
  },
})
