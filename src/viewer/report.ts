import { isUtf8 } from 'node:buffer'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import { gzip } from 'node:zlib'
import { makeFolders, replaceFile } from '../store/disk-files.ts'
import { type Hash, type Link, sha256 } from '../store/link.ts'
import { type Run, readRun } from '../store/manifest.ts'
import { ObjectReader } from '../store/objects.ts'
import { CredentialScan, type ScanOptions } from '../store/outbound/scan.ts'
import type { Project } from '../store/project.ts'
import { replay } from '../workflows/replay.ts'
import { historyOf, trendOf } from './history.ts'
import type { RunLine } from './model.ts'
import { Reader } from './reader.ts'
import { comparison, replayResult, runPage } from './runs.ts'
import { pageShell } from './shell.ts'

/** Anything smaller stays readable in the file's source. */
const COMPRESS_FROM_BYTES = 256 << 10

export interface Report {
  runs: Hash[]
  /** The runs that their verdicts rest on, which the page also shows. */
  usedRuns: Hash[]
  /** Those of `runs` that did not replay. The page says so too. */
  notReplayed: Hash[]
  fileCount: number
  sizeBytes: number
}

/** Writes the page of one run, or of two side by side. If anything in it looks like a credential, nothing is written. */
export async function writeReport(
  project: Project,
  runs: [Run] | [before: Run, after: Run],
  path: string,
  options: ScanOptions,
): Promise<Report> {
  const scan = new CredentialScan(project, options)
  const reader = new Reader(project, new ScannedObjects(project.store.objects, scan))
  const parts: Promise<string>[] = []
  const add = (name: string, value: unknown) => parts.push(embed(name, Buffer.from(JSON.stringify(value)), 'json'))

  const ids = new Set(runs.map(({ id }) => id))
  const usedRuns = [...new Set(runs.flatMap(({ uses }) => uses.map(({ hash }) => hash)))].filter(
    (id) => !ids.has(id) && reader.objects.state(id) === 'intact',
  )
  const shown = [...ids, ...usedRuns].map((id) => readRun(reader.objects, id))
  const [first, second] = runs
  const home = second ? `compare/${first.id}/${second.id}` : `run/${first.id}`
  add('home', home)
  add('title', reader.title)
  for (const run of shown) add(`run/${run.id}`, runPage(reader, run))
  if (second) add(home, comparison(reader, first, second))

  let fileCount = 0
  for (const [hash, link] of reader.offered) {
    try {
      parts.push(embed(`file/${hash}`, Buffer.concat([...reader.objects.stream(link)]), 'text'))
      fileCount++
    } catch (error) {
      add(`error/file/${hash}`, reader.explain(error))
    }
  }

  const notReplayed: Hash[] = []
  for (const run of shown.filter(({ id }) => ids.has(id))) {
    // A replay reads the whole project, of which only its findings are shown, so it reads past the scan.
    const result = replayResult(reader, await replay(project.store.objects, run))
    if (!result.match) notReplayed.push(run.id)
    add(`replay/${run.id}`, result)
  }

  const marked = (run: Pick<RunLine, 'id' | 'verdict'>) =>
    notReplayed.includes(run.id) ? { ...run, verdict: { badge: `${run.verdict.badge}, unverified`, tone: 'bad' } } : run
  const history = historyOf(reader, new Set(shown.map(({ id }) => id)))
  add('history', { scopes: history.scopes.map((scope) => ({ ...scope, runs: scope.runs.map(marked) })) })
  for (const { hasTrend, runs: [newest] = [] } of history.scopes) {
    if (hasTrend && newest) add(`trend/${newest.id}`, trendOf(reader, newest.id).map(marked))
  }

  for (const remark of reader.remarks) Array.from(scan.watch(sha256(remark), [Buffer.from(remark)]))
  scan.assertClean(project.store.objects, shown)

  const { head, tail } = pageShell('report')
  const chunks = [head, ...(await Promise.all(parts)), tail].map((text) => Buffer.from(text))
  const { disk } = project.store.host
  makeFolders(disk, dirname(path))
  replaceFile(disk, path, chunks)
  const sizeBytes = chunks.reduce((sum, { length }) => sum + length, 0)
  return { runs: [...ids], usedRuns, notReplayed, fileCount, sizeBytes }
}

/** An inert element. Its content has no `<`, so nothing in it can end it. `name` is never stored text. */
async function embed(name: string, bytes: Buffer, form: 'json' | 'text'): Promise<string> {
  const element = (encoding: string, content: string) =>
    `<script type="application/octet-stream" id="${name}" data-encoding="${encoding}">${content}</script>\n`
  if (bytes.length >= COMPRESS_FROM_BYTES || !isUtf8(bytes))
    return element('gzip', (await promisify(gzip)(bytes, { level: 3 })).toString('base64'))
  const json = form === 'json' ? bytes.toString() : JSON.stringify(bytes.toString())
  return element(form, json.replaceAll('<', '\\u003c'))
}

/** Scans every object that is read, whole, so nothing derived from one (a verdict, a patch) can get round the scan. */
class ScannedObjects extends ObjectReader {
  readonly #objects: ObjectReader
  readonly #scan: CredentialScan
  readonly #scanned = new Set<Hash>()

  constructor(objects: ObjectReader, scan: CredentialScan) {
    super(() => [], objects.isPurged)
    this.#objects = objects
    this.#scan = scan
  }

  override sizeOf(hash: Hash) {
    return this.#objects.sizeOf(hash)
  }

  override state(target: Link | Hash) {
    return this.#objects.state(target)
  }

  override read(link: Link) {
    const bytes = this.#objects.read(link)
    if (!this.#scanned.has(link.hash)) Array.from(this.#scan.watch(link.hash, [bytes]))
    this.#scanned.add(link.hash)
    return bytes
  }

  override stream(link: Link) {
    const chunks = this.#objects.stream(link)
    return this.#scanned.has(link.hash) ? chunks : this.#scan.watch(link.hash, chunks)
  }
}
