import { spawn } from 'node:child_process'
import { utimesSync } from 'node:fs'
import * as v from 'valibot'
import { formatJson, parseJson } from '../../parse.ts'
import { isSymlink } from '../../store/disk.ts'
import { bestEffort, readFileIfPresent, replaceFile, STAGED_PREFIX } from '../../store/disk-files.ts'
import { keepInVault } from '../../store/file-state.ts'
import type { Hash, Link } from '../../store/link.ts'
import type { Project } from '../../store/project.ts'
import { findRepository } from '../../store/repository.ts'
import type { Store } from '../../store/store.ts'
import type { Transaction } from '../../store/transaction.ts'
import { type Entry, WITHHELD, walkTree } from '../../store/tree.ts'
import { folderOf, foldersAbove } from '../../verify/tests/test-paths.ts'
import { projectMasker } from '../secrets.ts'
import { type Started, spoolFolder } from '../spool.ts'
import type { Baseline } from './baseline.ts'
import { changesAmong, dropCopies } from './changes.ts'
import { scanProject } from './scan.ts'
import { SecretFiles } from './secret-files.ts'
import { statIn } from './seen-files.ts'

const BEAT_EVERY_MS = 500
const USUAL_MODES: Partial<Record<Entry['kind'], number>> = { file: 0o100644, executable: 0o100755, symlink: 0o120777 }

/** `watch.json`: what a baseline holds besides the run's input tree. Its ctime is when the set-up was last alive. */
const NoteSchema = v.object({
  root: v.string(),
  startedMs: v.number(),
  declared: v.array(v.string()),
  omit: v.array(v.string()),
  rules: v.array(v.tuple([v.string(), v.string()])),
  /** Those that are not the usual one of their kind. */
  modes: v.array(v.tuple([v.string(), v.number()])),
  vaulted: v.array(v.tuple([v.string(), v.object({ content: v.string(), mode: v.number() })])),
})

const noteOf = (store: Store, start: Hash) => `${spoolFolder(store, start)}/watch.json`

/** Lets recovery make the undo step if this process is killed. An attempt must have begun. Returns how to end that. */
export function prepareForKill({ root, store }: Project, start: Hash, baseline: Baseline): () => void {
  const { files, rules, vaulted, ...plain } = baseline
  const modes: [string, number][] = []
  for (const [path, { entry, stat }] of files) if (stat.mode !== USUAL_MODES[entry.kind]) modes.push([path, stat.mode])
  const note = noteOf(store, start)
  const text = formatJson({ root, ...plain, rules: [...rules], modes, vaulted: [...vaulted] })
  replaceFile(store.host.disk, note, [Buffer.from(text)], { sync: true })
  // The witness marks the moment at which this process dies. The beat is for when both die at once, as with a container.
  const witness = spawn('/bin/sh', ['-c', 'read _ || : >"$0"', `${note}.ended`], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
    env: {},
  }).on('error', () => {})
  const beat = setInterval(() => bestEffort(() => utimesSync(note, new Date(), new Date())), BEAT_EVERY_MS)
  return () => {
    clearInterval(beat)
    witness.kill('SIGKILL')
    witness.stdin.destroy()
  }
}

/**
 * What a killed set-up had changed. A file that was written after it died may hold the user's work, and is left out.
 * The new versions go to the vault, because this process may not know the secrets that the agent had.
 */
export async function changesOfKilled(here: Project, transaction: Transaction, started: Started, input: Link) {
  const { store } = here
  const { disk } = store.host
  const file = noteOf(store, started.start.hash)
  const bytes = readFileIfPresent(disk, file)
  if (!bytes) return undefined
  const { root, modes, ...note } = parseJson(NoteSchema, bytes, file)
  const { scopes } = started
  const project =
    scopes.workspace === here.scopes.workspace
      ? here
      : { ...here, root, scopes, repository: findRepository(disk, root) }
  const baseline: Baseline = { ...note, rules: new Map(note.rules), vaulted: new Map(note.vaulted), files: new Map() }
  const unusual = new Map(modes)
  for (const [path, entry] of [
    ...note.vaulted.map(([path]) => [path, WITHHELD] as const),
    ...walkTree(store.objects, input),
  ]) {
    baseline.files.set(path, { entry, stat: { mode: unusual.get(path) ?? USUAL_MODES[entry.kind] ?? 0 } })
  }

  const endedMs = Math.max(...[file, `${file}.ended`].map((path) => disk.lstat(path)?.ctimeMs ?? 0))
  // When a file was removed shows only in the folder that held it.
  const changedMs = (path: string) =>
    (statIn(project, path) ?? [...foldersAbove(path)].map((folder) => statIn(project, folder)).find(Boolean))?.ctimeMs
  const scan = await scanProject(project, baseline)
  const paths = [...scan.touched, ...scan.createdByOldRules()].filter(
    (path) => (changedMs(path) ?? Infinity) <= endedMs,
  )
  const secrets = new SecretFiles(project, store.objects, projectMasker(project))
  const changes = await changesAmong(project, baseline, paths, async (path, mode) => {
    secrets.isLeaking(baseline, path)
    const content = isSymlink({ mode }) ? disk.readLink(`${project.root}/${path}`) : secrets.chunks(path)
    return { content: keepInVault(transaction, content), mode }
  })
  transaction.afterCommit(() => dropCopies(project, baseline, changes.files))
  for (const folder of new Set(changes.files.map(({ path }) => folderOf(path))))
    removeHalfWritten(project, folder, endedMs)
  return { project, changes }
}

/** What `replaceFile` leaves if it is cut short. No listing shows it, so no step would remove it. */
function removeHalfWritten({ root, store }: Project, folder: string, endedMs: number): void {
  const { disk } = store.host
  for (const name of bestEffort(() => disk.list(`${root}/${folder}`)) ?? []) {
    const path = `${root}/${folder}/${name}`
    const isStaged = name.startsWith(STAGED_PREFIX) && /^[0-9a-f]{16}$/.test(name.slice(STAGED_PREFIX.length))
    if (isStaged && (disk.lstat(path)?.ctimeMs ?? 0) <= endedMs) bestEffort(() => disk.remove(path))
  }
}
