import { basename } from 'node:path'
import { TeaError } from '../errors.ts'
import type { Hash, Link } from '../store/link.ts'
import type { Run, RunSummary } from '../store/manifest.ts'
import type { ObjectReader } from '../store/objects.ts'
import { patchOf } from '../store/patch.ts'
import type { Project } from '../store/project.ts'
import { labelsOf } from '../store/run-labels.ts'
import { type Entry, readTree, type Tree } from '../store/tree.ts'
import { diffTrees } from '../store/tree-diff.ts'
import { readTombstone } from '../store/upkeep/tombstones.ts'
import { badge, count, notes, section } from './blocks.ts'
import type { Patch, RunLine, Section, StoredFile } from './model.ts'

/** A browser holds a file whole, as bytes and as text. */
export const MAX_FILE_BYTES = 128 << 20
const MAX_PATCHES = 500

/** All that a view knows of the store comes through here, so that a report can tell what it is giving away. */
export class Reader {
  readonly project: Project
  readonly objects: ObjectReader
  /** The files that the views so far offer to open. */
  readonly offered = new Map<Hash, Link>()
  /** The text so far that came from no object of a run. */
  readonly remarks = new Set<string>()
  readonly #labels: (id: Hash) => string[]
  readonly #trees = new Map<Hash, Tree>()

  constructor(project: Project, objects = project.store.objects) {
    this.project = project
    this.objects = objects
    this.#labels = labelsOf(project)
  }

  get title(): string {
    return this.remark(basename(this.project.root))
  }

  remark(text: string): string {
    this.remarks.add(text)
    return text
  }

  line(id: Hash, run: Pick<RunSummary, 'kind' | 'key' | 'status' | 'outcome' | 'time'>, origin?: string): RunLine {
    const { kind, key, status, outcome, time } = run
    const from = origin ?? this.project.store.state.summaryOf(id)?.origin ?? 'imported'
    const labels = [...this.#labels(id), ...(from === 'local' ? [] : [from])]
    const word = status === 'completed' ? (outcome ?? (kind === 'trace' ? 'no gate' : status)) : status
    this.remark([key, word, time, ...labels].join('\n'))
    return { id, scope: `${kind}/${key}`, time, verdict: badge(word), labels }
  }

  /** A file of the project as `run` froze it. */
  input(run: Run, path: string): StoredFile {
    return this.fileIn(run.input, path)
  }

  /** Like `input`, for a file that is no evidence of the verdict: `tea ui` opens it, and a report only names it. */
  mention(run: Run, path: string): StoredFile {
    return this.#describe(path, this.entry(run.input, path))
  }

  fileIn(tree: Link, path: string): StoredFile {
    return this.file(path, this.entry(tree, path))
  }

  entry(tree: Link, path: string): Entry | undefined {
    let entry: Entry | undefined = { kind: 'directory', sizeBytes: 0, link: tree }
    for (const name of path.split('/')) {
      if (entry?.kind !== 'directory') return undefined
      const folder: Tree = this.#trees.get(entry.link.hash) ?? readTree(this.objects, entry.link)
      this.#trees.set(entry.link.hash, folder)
      entry = folder.get(name)
    }
    return entry
  }

  file(path: string, entry: Entry | undefined): StoredFile {
    const file = this.#describe(path, entry)
    if (file.hash && entry?.link) this.offered.set(file.hash, entry.link)
    return file
  }

  #describe(path: string, entry: Entry | undefined): StoredFile {
    const absent = (word: string, reason: string) => ({
      path,
      sizeBytes: entry?.sizeBytes ?? 0,
      hash: null,
      absence: { word, reason },
    })
    if (!entry || entry.kind === 'directory') return absent('absent', 'The run holds no such file.')
    if (entry.kind === 'withheld') return absent('withheld', 'A credential file: its bytes were never stored.')
    const { hash } = entry.link
    const tombstone = readTombstone(this.project.store.state, hash)
    if (tombstone) {
      const { who, time, reason } = tombstone
      return absent('purged', this.remark(`Destroyed by ${who} on ${time.slice(0, 10)}: ${reason}`))
    }
    const sizeBytes = this.objects.sizeOf(hash)
    if (sizeBytes === undefined) return absent('missing', 'The store has lost it; see tea fsck.')
    if (sizeBytes > MAX_FILE_BYTES) return absent('too large', 'It is over 128 MiB; read it with tea cat.')
    return { path, sizeBytes, hash, absence: null }
  }

  /** The files that differ between two trees. `command` prints them all, where they are too many to show. */
  patches(title: string, from: Link, to: Link, command: string, includes = (_path: string) => true): Section[] {
    return this.guarded(title, () => {
      const differences = [...diffTrees(this.objects, from, to)].filter(({ path }) => includes(path))
      const patches = differences.slice(0, MAX_PATCHES).map((difference): Patch => {
        return { path: difference.path, change: difference.change, text: patchOf(this.objects, difference) }
      })
      const more = differences.length - patches.length
      return section(
        title,
        notes(differences.length === 0 && 'No file changed.'),
        patches.length > 0 && { type: 'patches', patches },
        notes(more > 0 && [`${count(more)} more files changed. To see them all:`, { code: command }]),
      )
    })
  }

  /** Evidence that is purged or damaged costs its own section, not the page. */
  guarded(title: string, build: () => Section[]): Section[] {
    try {
      return build()
    } catch (error) {
      return section(title, notes(this.explain(error)))
    }
  }

  explain(error: unknown): string {
    if (!(error instanceof TeaError)) throw error
    return this.remark(`This cannot be shown. ${error.message} ${error.hint}`)
  }
}
