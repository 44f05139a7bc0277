import { join, relative, resolve, sep } from 'node:path'
import { TeaError } from '../errors.ts'
import { type Disk, isFile, isFolder, isSymlink } from './disk.ts'
import { listIfPresent, unless } from './disk-files.ts'
import { type Host, realHost } from './host.ts'
import { sha256 } from './link.ts'
import { realPathOfNew } from './project-paths.ts'
import { type RefScopes, storedRef } from './ref-names.ts'
import { ancestors, findRepository, type Repository } from './repository.ts'
import { Store } from './store.ts'

export type Environment = Readonly<Record<string, string | undefined>>

/** A folder of the user's, and the store that keeps its runs. Close `store` when done. */
export interface Project {
  /** A real, absolute path. */
  root: string
  store: Store
  repository: Repository | undefined
  scopes: RefScopes
  env: Environment
}

export interface ProjectOptions {
  cwd: string
  env: Environment
  /** Without it, the root is looked for upward from `cwd`. */
  projectRoot?: string | undefined
  /** Without it, `TEA_STORE`, and then the default place. */
  store?: string | undefined
  /** Whether runs will be recorded. If so, and Git's folder is read-only, the store is kept in the project. */
  writes?: boolean | undefined
  host?: Host | undefined
}

export const LOCAL_STORE = '.tea-store'
/** A local store on its way into the main one. */
export const ADOPTED_STORE = '.tea-store-adopted'
export const LOCAL_SCOPES: RefScopes = { project: '', workspace: '/' }

const DAMAGE = ['LOG_DAMAGED', 'OBJECT_MISSING', 'OBJECT_CORRUPT', 'OBJECT_MALFORMED']

export async function openProject(options: ProjectOptions): Promise<Project> {
  const { cwd, env, host = realHost } = options
  const { disk } = host
  const start = realFolder(disk, resolve(cwd, options.projectRoot ?? '.'))
  const repository = findRepository(disk, start)
  const named = options.store ?? (env.TEA_STORE || undefined)
  const namedPath = named === undefined ? undefined : realPathOfNew(disk, resolve(cwd, named))
  if (namedPath !== undefined && isFile(disk.lstat(namedPath))) {
    throw new TeaError('NOT_A_STORE', `${namedPath} is a file, and a store is a folder.`, {
      hint: 'Name a store, or a new or empty folder. A bundle is read with `tea audit` or `tea import`.',
    })
  }
  const mainPath = repository && join(repository.commonFolder, 'tea-store')
  const sharedPath = namedPath ?? mainPath
  const shared = sharedPath === undefined ? undefined : new Store(sharedPath, host)

  const scopesAt = (root: string): RefScopes => {
    if (!shared || shared.path === join(root, LOCAL_STORE)) return LOCAL_SCOPES
    const project = encodeURIComponent(repository ? relative(repository.worktree, root).replaceAll(sep, '/') : '')
    if (!repository || shared.path !== mainPath) return { project, workspace: sha256(root).slice(0, 16) }
    return { project, workspace: `${encodeURIComponent(repository.worktreeName)}/${project}` }
  }
  const hasRuns = (folder: string) =>
    // A command that failed in a subfolder may have left an empty store there, which must not hide the project's.
    hasLog(disk, join(folder, LOCAL_STORE, 'log')) ||
    // A damaged store must still open, for `fsck` to look at it.
    unless(DAMAGE, () => shared?.state.refs.get(storedRef(scopesAt(folder), 'latest'))) !== undefined
  const root = options.projectRoot === undefined ? findRoot(start, repository, hasRuns) : start

  const project = { root, repository, env }
  if (shared && namedPath) return { ...project, store: shared, scopes: scopesAt(root) }

  const hasLocal = [LOCAL_STORE, ADOPTED_STORE].some((name) => disk.lstat(join(root, name)))
  if (hasLocal) await refusePlantedStore(disk, project)
  if (shared && repository) {
    // A store that has lost its log must be reported, not passed over for a local one.
    const written = disk.lstat(shared.log.folder) ? shared.log.folder : shared.path
    const isWritable = disk.isWritable(shared.exists ? written : repository.commonFolder)
    const main = { ...project, store: shared, scopes: scopesAt(root) }
    if (isWritable && hasLocal) await (await import('./adopt.ts')).adoptLocalStore(main)
    if (isWritable || (!hasLocal && !options.writes)) return main
    shared.close()
  }
  return { ...project, store: new Store(join(root, LOCAL_STORE), host), scopes: LOCAL_SCOPES }
}

/** The nearest folder that has runs; otherwise the top of the worktree or, outside a repository, `start` itself. */
function findRoot(start: string, repository: Repository | undefined, hasRuns: (folder: string) => boolean): string {
  for (const folder of ancestors(start)) if (folder === repository?.worktree || hasRuns(folder)) return folder
  return start
}

/** Listing takes as long as the history, so it is left for a log that has lost its hint. */
function hasLog(disk: Disk, folder: string): boolean {
  return Boolean(disk.lstat(join(folder, 'hint')) ?? unless(['ENOTDIR'], () => listIfPresent(disk, folder).length))
}

function realFolder(disk: Disk, path: string): string {
  const real = unless(['ENOENT', 'ENOTDIR'], () => disk.realPath(path))
  if (real !== undefined && isFolder(disk.lstat(real))) return real
  throw new TeaError('NO_PROJECT', `The project root ${path} is not a folder.`, {
    hint: 'Check --project-root. To read a store without its project, pass only --store.',
  })
}

/** A store that arrives with a checkout was made by whoever wrote the commit, and could hold any verdict. */
async function refusePlantedStore(disk: Disk, project: Pick<Project, 'root' | 'env' | 'repository'>): Promise<void> {
  const names = [LOCAL_STORE, ADOPTED_STORE]
  const question = ['ls-files', '--', ...names.map((name) => `:(icase)${name}`)]
  const tracked = project.repository && (await (await import('./git.ts')).runGit(project, question))
  if (!tracked?.stdout.length && !names.some((name) => isSymlink(disk.lstat(join(project.root, name))))) return
  throw new TeaError(
    'STORE_TRACKED',
    `${LOCAL_STORE} is tracked by Git or is a link, so its evidence cannot be trusted.`,
    {
      hint: `Remove it (git rm -r ${LOCAL_STORE}), or name a store with --store.`,
      kind: 'environment',
    },
  )
}
