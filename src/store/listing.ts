import { TeaError } from '../errors.ts'
import { isFolder } from './disk.ts'
import { gitFailed, runGit } from './git.ts'
import { pathsFromBytes } from './names.ts'
import type { Project } from './project.ts'

/** The names to freeze. Null marks a file, a link or a nested repository. */
export type Listing = Map<string, Listing | null>

/** What Git would show, in a repository or not, less `omit`, plus each of `declared` even if it is ignored. */
export async function listProject(project: Project, declared: string[], omit: string[]): Promise<Listing> {
  const listing = (await listWithGit(project)) ?? (await listWithoutGit(project, ''))
  for (const path of omit) parentOf(listing, path, false)?.delete(lastName(path))
  for (const path of declared) {
    const stat = path === '' ? undefined : project.store.host.disk.lstat(`${project.root}/${path}`)
    const parent = stat && parentOf(listing, path, true)
    if (!parent || parent.get(lastName(path))) continue
    parent.set(lastName(path), isFolder(stat) ? await listWithoutGit(project, path) : null)
  }
  return listing
}

async function listWithGit(project: Project): Promise<Listing | undefined> {
  if (!project.repository) return undefined
  const [files, ignored] = await Promise.all([
    runGit(project, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']),
    project.root === project.repository.worktree ? undefined : runGit(project, ['check-ignore', '--quiet', '.']),
  ])
  // A project inside an ignored folder of some other repository would otherwise be frozen as empty.
  if (ignored?.status === 0) return undefined
  if (files.status !== 0) throw gitFailed(files)
  if (files.stderr.includes('could not open directory')) {
    throw new TeaError('FOLDER_UNREADABLE', `Part of the project cannot be read: ${files.stderr}`, {
      hint: 'Make that folder readable, or add it to .gitignore.',
      kind: 'environment',
    })
  }
  const listing: Listing = new Map()
  let folder = ''
  let parent: Listing | undefined = listing
  for (const line of pathsFromBytes(files.stdout)) {
    const path = line.endsWith('/') ? line.slice(0, -1) : line
    const slash = path.lastIndexOf('/') + 1
    if (slash !== folder.length || !path.startsWith(folder)) {
      folder = path.slice(0, slash)
      parent = parentOf(listing, path, true)
    }
    const name = path.slice(slash)
    if (name !== '.' && !parent?.has(name)) parent?.set(name, null)
  }
  return listing
}

async function listWithoutGit(project: Project, folder: string): Promise<Listing> {
  const { listUnignored } = await import('./ignore-walk.ts')
  return listUnignored(project.store.host.disk, `${project.root}/${folder}`)
}

function parentOf(root: Listing, path: string, create: boolean): Listing | undefined {
  let listing: Listing | undefined = root
  for (const name of path.split('/').slice(0, -1)) {
    if (create && !listing?.get(name)) listing?.set(name, new Map())
    listing = listing?.get(name) ?? undefined
  }
  return listing
}

const lastName = (path: string) => path.slice(path.lastIndexOf('/') + 1)
