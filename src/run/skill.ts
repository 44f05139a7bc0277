import { join, resolve } from 'node:path'
import { packageRoot } from '../package-root.ts'
import { type Disk, isFile, isFolder } from '../store/disk.ts'
import { readChunks, unless } from '../store/disk-files.ts'
import { type Hash, sha256 } from '../store/link.ts'
import { hashChunks } from '../store/objects.ts'
import type { Project } from '../store/project.ts'
import { AgentError } from './attempt-record.ts'

export interface Skill {
  /** Real and absolute, like `knowledgeRoot`. */
  root: string
  knowledgeRoot: string
  /** Whether it was named with `--skill-root`, and is not the one in this package. */
  isExternal: boolean
  /** A hash of the name and bytes of every file of the skill and its knowledge. It is the same on any machine. */
  digest(): Hash
}

/** Finds the packaged skill, or checks the one that `skillRoot` names, which may lie outside the project. */
export function resolveSkill(project: Project, name: 'trace' | 'framework', skillRoot?: string | undefined): Skill {
  const { disk } = project.store.host
  const realOf = (path: string) => unless(['ENOENT', 'ENOTDIR'], () => disk.realPath(path))
  const packaged = join(packageRoot, 'skills', name)
  const named = skillRoot === undefined ? packaged : resolve(project.root, skillRoot)
  const root = realOf(named) ?? named
  const isExternal = skillRoot !== undefined && root !== realOf(packaged)
  const siblings = [root, named].map((folder) => join(folder, '..', 'bmod-tea', 'knowledge'))
  const sibling = siblings.find((folder) => realOf(join(folder, 'tea-index.csv'))) ?? siblings[0] ?? root
  const required = [join(root, 'SKILL.md'), ...(isExternal ? [join(sibling, 'tea-index.csv')] : [])]
  const missing = required.find((path) => !isFile(disk.lstat(realOf(path) ?? path)))
  if (missing) {
    throw new AgentError(
      'environment-configuration',
      'SKILL_MISSING',
      `The skill needs ${missing}, which is missing.`,
      {
        hint: isExternal
          ? '--skill-root names the folder that holds SKILL.md, with bmod-tea/knowledge beside that folder.'
          : 'Install tea-store again.',
      },
    )
  }
  const knowledgeRoot = realOf(isExternal ? sibling : join(root, 'knowledge')) ?? root
  const folders = isExternal ? [root, knowledgeRoot] : [root]
  const digest = () => sha256(JSON.stringify(folders.map((folder) => digestOf(disk, folder, []))))
  return { root, knowledgeRoot, isExternal, digest }
}

function digestOf(disk: Disk, path: string, ancestors: string[]): unknown {
  const real = unless(['ENOENT', 'ELOOP'], () => disk.realPath(path))
  if (real === undefined || ancestors.includes(real)) return null
  const stat = disk.lstat(real)
  if (!isFolder(stat)) return isFile(stat) ? hashChunks(readChunks(disk, real)).link.hash : null
  const names = disk.list(real).filter((name) => !['.git', '.DS_Store', '__pycache__', 'node_modules'].includes(name))
  return names.sort().map((name) => [name, digestOf(disk, join(real, name), [...ancestors, real])])
}
