import fs from 'node:fs'
import { join } from 'node:path'
import git from 'isomorphic-git'
import { TeaError } from '../../errors.ts'
import { formatJson } from '../../parse.ts'
import { type Hash, shortId } from '../link.ts'
import type { Run } from '../manifest.ts'
import { countSource, type SourceCount } from '../outbound/closure.ts'
import { CredentialScan, type ScanOptions } from '../outbound/scan.ts'
import type { Project } from '../project.ts'
import { realPathOfNew, relativeInside } from '../project-paths.ts'
import { findRepository } from '../repository.ts'
import type { Store } from '../store.ts'
import { assertTreeLimits } from '../tree.ts'
import { DIRECT_FS } from './loose-objects.ts'
import { linksOfRuns, TreeWriter } from './trees.ts'

export const EVIDENCE_BRANCH = 'tea-store'
const REF = `refs/heads/${EVIDENCE_BRANCH}`

export interface GitExport {
  commits: { run: Hash; commit: string; isNew: boolean }[]
  source: SourceCount
}

/** Adds a commit for each run, oldest first, to the branch `tea-store`. A new or empty folder becomes a bare repository. */
export async function exportToGit(
  project: Project,
  wanted: Run[],
  folder: string,
  options: ScanOptions = {},
): Promise<GitExport> {
  const { store } = project
  const { objects } = store
  const runs = [...new Map(wanted.map((run) => [run.id, run])).values()].sort((a, b) => (a.time < b.time ? -1 : 1))
  // Loose objects cannot be taken back, so all is scanned before any is written.
  const scan = new CredentialScan(project, options)
  const roots = linksOfRuns(objects, runs)
  for (const root of roots) if (root.codec === 'node') assertTreeLimits(objects, root)
  await objects.readMany(
    objects.walk(roots, ({ hash }) => !objects.isPurged(hash)),
    ({ hash }, chunks) => {
      for (const _ of scan.watch(hash, chunks));
    },
  )
  for (const run of runs) scan.check(`the manifest of run ${shortId(run.id)}`, formatJson(run))
  scan.assertClean(objects, runs)

  const repository = { fs, gitdir: await openRepository(store, folder) }
  const exists = (await git.listBranches(repository)).includes(EVIDENCE_BRANCH)
  const history = exists ? await git.log({ ...repository, ref: REF }) : []
  const known = new Map(history.map(({ oid, commit }) => [/^Run: (\w+)$/m.exec(commit.message)?.[1], oid]))
  if (known.has(undefined)) throw refused(`the branch ${EVIDENCE_BRANCH} there holds other commits`)
  const writer = new TreeWriter(objects, repository.gitdir)
  await writer.writeFiles(runs.filter(({ id }) => !known.has(id)))
  const commits: GitExport['commits'] = []
  let tip = history[0]?.oid
  for (const run of runs) {
    const commit =
      known.get(run.id) ??
      (await git.writeCommit({ ...repository, fs: DIRECT_FS, commit: commitOf(run, await writer.writeRun(run), tip) }))
    commits.push({ run: run.id, commit, isNew: !known.has(run.id) })
    if (!known.has(run.id)) tip = commit
  }
  if (tip) await git.writeRef({ ...repository, ref: REF, value: tip, force: true })
  return { commits, source: countSource(objects, runs) }
}

async function openRepository(store: Store, folder: string): Promise<string> {
  if (relativeInside(store.path, realPathOfNew(store.host.disk, folder)) !== undefined)
    throw refused('it lies inside the store')
  if (fs.statSync(folder, { throwIfNoEntry: false })?.isFile()) throw refused('it is a file')
  if (!fs.existsSync(folder) || fs.readdirSync(folder).length === 0) {
    await git.init({ fs, gitdir: folder, bare: true, defaultBranch: EVIDENCE_BRANCH })
    return folder
  }
  const found = findRepository(store.host.disk, fs.realpathSync(folder))
  const gitdir = found?.worktree === fs.realpathSync(folder) ? found.commonFolder : folder
  if (!['HEAD', 'objects'].every((name) => fs.existsSync(join(gitdir, name))))
    throw refused('it holds files and is not a repository')
  for (const path of ['extensions.objectformat', 'extensions.refstorage']) {
    const value = await git.getConfig({ fs, gitdir, path })
    if (value && !['sha1', 'files'].includes(value)) throw refused(`that repository uses ${value}`)
  }
  if (await isCheckedOut(gitdir))
    throw refused(`the branch ${EVIDENCE_BRANCH} is checked out, and its files would not follow`)
  if ((await git.listBranches({ fs, gitdir })).some((name) => name.startsWith(`${EVIDENCE_BRANCH}/`)))
    throw refused(`a branch there begins with ${EVIDENCE_BRANCH}/`)
  return gitdir
}

async function isCheckedOut(gitdir: string): Promise<boolean> {
  const linked = join(gitdir, 'worktrees')
  const folders = fs.existsSync(linked) ? fs.readdirSync(linked).map((name) => join(linked, name)) : []
  if (!(await git.getConfig({ fs, gitdir, path: 'core.bare' }))) folders.push(gitdir)
  const heads = folders.map((folder) => join(folder, 'HEAD')).filter((head) => fs.existsSync(head))
  return heads.some((head) => fs.readFileSync(head, 'utf8').trim() === `ref: ${REF}`)
}

function commitOf(run: Run, tree: string, parent: string | undefined) {
  const author = {
    name: 'tea-store',
    email: 'tea-store@invalid',
    timestamp: Math.floor(Date.parse(run.time) / 1000),
    timezoneOffset: 0,
  }
  const subject = `${run.kind} ${run.key}: ${run.outcome ?? run.status}`.replace(/\p{Cc}/gu, ' ')
  return { tree, parent: parent ? [parent] : [], author, committer: author, message: `${subject}\n\nRun: ${run.id}\n` }
}

function refused(reason: string): TeaError {
  return new TeaError('GIT_EXPORT_REFUSED', `The runs cannot be written there: ${reason}.`, {
    hint: 'Name a new or empty folder.',
  })
}
