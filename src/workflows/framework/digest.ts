import { createHash } from 'node:crypto'
import { constants } from 'node:fs'
import { join } from 'node:path'
import { TeaError } from '../../errors.ts'
import { isFile, isFolder } from '../../store/disk.ts'
import { readChunks } from '../../store/disk-files.ts'
import { sha256 } from '../../store/link.ts'
import { childPath } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { isOwnName, resolveInProject } from '../../store/project-paths.ts'
import type { Digest } from '../../verify/framework/facts.ts'
import { statOf } from './paths.ts'

/** What other umasks and platforms give a file, so that a digest with a mode still fits in another checkout. */
const USUAL_MODES = [0o644, 0o664, 0o666, 0o600, 0o640, 0o755, 0o775].map((bits) => constants.S_IFREG | bits)
/** Running tests writes these beside them. */
const CACHES = ['__pycache__', '.pytest_cache']

/** Null if nothing is there. Links are followed, and must stay in the project. */
export function digestOf(project: Project, named: string, above: string[] = []): Digest | null {
  const { disk } = project.store.host
  const path = resolveInProject(project, named || '.', 'The input')
  const stat = statOf(project, path)
  if (!stat) return null
  if (isFile(stat)) {
    const modes = above.length > 0 ? [stat.mode] : [...new Set([stat.mode, ...USUAL_MODES])]
    const hashes = ['', ...modes].map((mode) => createHash('sha256').update(String(mode)))
    for (const chunk of readChunks(disk, join(project.root, path))) for (const hash of hashes) hash.update(chunk)
    const [content = '', ...withMode] = hashes.map((hash) => hash.digest('hex'))
    return { content, withMode }
  }
  if (!isFolder(stat) || above.includes(path)) {
    throw new TeaError('BAD_INPUT', `${named} is a special file, or a link to a folder that holds it.`, {
      hint: 'Name ordinary files and folders with --input.',
    })
  }
  const names = disk.list(join(project.root, path)).filter((name) => name !== '.git' && !isOwnName(name))
  const children = names.sort().map((name) => ({ name, ...digestOf(project, childPath(path, name), [...above, path]) }))
  const lasting = children.filter(({ name }) => !CACHES.includes(name))
  return {
    content: sha256(lasting.map(({ name, content }) => name + content).join('')),
    withMode: [sha256(stat.mode + children.map(({ name, withMode }) => name + withMode?.[0]).join(''))],
  }
}
