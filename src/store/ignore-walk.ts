import ignore, { type Ignore } from 'ignore'
import { type Disk, isFile } from './disk.ts'
import { readFile } from './disk-files.ts'
import type { Listing } from './listing.ts'
import { isOwnName } from './project-paths.ts'
import { repositoryAt } from './repository.ts'

/** The rules of one `.gitignore`, and the way from its folder to the one being listed. */
interface Rules {
  matcher: Ignore
  prefix: string
}

/** Lists a folder as Git would if it were a new repository. */
export function listUnignored(disk: Disk, folder: string): Listing {
  return listEntries(disk, folder, disk.listWithKinds(folder), [])
}

/** `outer` is ordered from the nearest file outward. */
function listEntries(disk: Disk, folder: string, entries: Map<string, boolean>, outer: Rules[]): Listing {
  const rules = entries.has('.gitignore') ? [...rulesOf(disk, `${folder}/.gitignore`), ...outer] : outer
  const listBelow = (name: string) => {
    const path = `${folder}/${name}`
    const inside = disk.listWithKinds(path)
    if (inside.has('.git') && repositoryAt(disk, path)) return null
    const below = rules.map(({ matcher, prefix }) => ({ matcher, prefix: `${prefix}${name}/` }))
    return listEntries(disk, path, inside, below)
  }
  const listing: Listing = new Map()
  for (const [name, isFolder] of entries) {
    if (name === '.git' || isOwnName(name) || (rules.length > 0 && isIgnored(rules, isFolder ? `${name}/` : name)))
      continue
    listing.set(name, isFolder ? listBelow(name) : null)
  }
  return listing
}

function rulesOf(disk: Disk, path: string): Rules[] {
  if (!isFile(disk.lstat(path))) return []
  const matcher = ignore({ ignorecase: false, allowRelativePaths: true })
  return [{ matcher: matcher.add(new TextDecoder().decode(readFile(disk, path))), prefix: '' }]
}

function isIgnored(rules: Rules[], name: string): boolean {
  for (const [index, { matcher, prefix }] of rules.entries()) {
    const { ignored, unignored } = matcher.test(prefix + name)
    if (ignored) return true
    if (!unignored) continue
    // A nearer file has taken back a folder. The library would still hold all inside it to the outer files' verdict.
    if (name.endsWith('/')) {
      for (const outer of rules.slice(index + 1)) outer.matcher.add(`!/${escapePattern(outer.prefix + name)}`)
    }
    return false
  }
  return false
}

const escapePattern = (path: string) => path.replace(/[\\*?[\]]/g, '\\$&')
