import { formatJson } from '../../parse.ts'
import { MAX_WHOLE_BYTES } from '../limits.ts'
import type { Link } from '../link.ts'
import type { Run } from '../manifest.ts'
import { nameToBytes } from '../names.ts'
import type { ObjectReader } from '../objects.ts'
import { isGitFolderName } from '../project-paths.ts'
import { runRoot } from '../run-files.ts'
import { type EntryKind, readTree, type Tree } from '../tree.ts'
import { LooseObjects } from './loose-objects.ts'

const MODES: Partial<Record<EntryKind, string>> = { executable: '100755', symlink: '120000', directory: '40000' }
/** Git reads these names wherever they lie, and refuses a repository in which one is a link or does not parse. */
const SPECIAL_NAME = /^(\.git(modules|attributes|ignore)|\.mailmap|gi[a-z0-9]{4}~\d)[. ]*(:.*)?$/i

/** Writes runs as Git trees. */
export class TreeWriter {
  readonly #objects: ObjectReader
  readonly #loose: LooseObjects
  readonly #written = new Map<string, string>()

  constructor(objects: ObjectReader, gitdir: string) {
    this.#objects = objects
    this.#loose = new LooseObjects(gitdir)
  }

  /** Writes the files of these runs in the order that reads fastest, so that `writeRun` finds them done. */
  async writeFiles(runs: Run[]): Promise<void> {
    const objects = this.#objects
    const files = [...objects.walk(linksOfRuns(objects, runs), ({ hash }) => !objects.isPurged(hash))].filter(
      ({ codec, hash }) => codec === 'raw' && (objects.sizeOf(hash) ?? 0) <= MAX_WHOLE_BYTES,
    )
    await objects.readMany(files, async (link, chunks) => {
      this.#written.set(link.cidHex, await this.#loose.add('blob', [...chunks]))
    })
  }

  /** Resolves to the id of the run's tree, once all of it is in the repository. */
  async writeRun(run: Run): Promise<string> {
    const manifest = await this.#writeBlob(Buffer.from(formatJson(run)))
    const oid = await this.#writeTree(runRoot(this.#objects, run), [
      { mode: '100644', name: 'run.json', oid: manifest },
    ])
    await this.#loose.finish()
    return oid
  }

  async #writeTree(tree: Tree, rows: { mode: string; name: string; oid: string }[] = []): Promise<string> {
    const taken = new Set(tree.keys())
    const renamed = (name: string): string => {
      if (taken.has(name)) return renamed(`${name}_`)
      taken.add(name)
      return name
    }
    for (const [name, { kind, link, sizeBytes }] of tree) {
      const absence = !link
        ? 'withheld'
        : this.#objects.isPurged(link.hash)
          ? 'purged'
          : kind !== 'directory' && sizeBytes > MAX_WHOLE_BYTES && 'too-large'
      if (absence || !link) {
        const note = `${absence}${link ? `: sha256 ${link.hash}` : ''}\n`
        rows.push({
          mode: '100644',
          name: renamed(`${name.replaceAll('\\', '_')}.${absence}`),
          oid: await this.#writeBlob(Buffer.from(note)),
        })
      } else {
        const isSpecial = isGitFolderName(name) || SPECIAL_NAME.test(name) || name.includes('\\')
        const safeName = isSpecial ? renamed(`_${name.replaceAll('\\', '_')}`) : name
        rows.push({ mode: MODES[kind] ?? '100644', name: safeName, oid: await this.#writeObject(link) })
      }
    }
    // Encoded here, because the library sorts names as UTF-16 and cannot write those that are not UTF-8.
    const sortKey = ({ mode, name }: (typeof rows)[number]) => nameToBytes(mode === MODES.directory ? `${name}/` : name)
    const entries = rows.map((row) => ({ ...row, key: sortKey(row) })).sort((a, b) => Buffer.compare(a.key, b.key))
    return this.#loose.add(
      'tree',
      entries.flatMap(({ mode, name, oid }) => [nameToBytes(`${mode} ${name}\0`), Buffer.from(oid, 'hex')]),
    )
  }

  async #writeObject(link: Link): Promise<string> {
    const oid =
      this.#written.get(link.cidHex) ??
      (await (link.codec === 'node'
        ? this.#writeTree(readTree(this.#objects, link))
        : this.#writeBlob(this.#objects.read(link))))
    this.#written.set(link.cidHex, oid)
    return oid
  }

  #writeBlob(blob: Buffer): Promise<string> {
    return this.#loose.add('blob', [blob])
  }
}

/** The files and folders at the top of these runs. */
export function linksOfRuns(objects: ObjectReader, runs: Run[]): Link[] {
  return runs.flatMap((run) => [...runRoot(objects, run).values()].flatMap(({ link }) => link ?? []))
}
