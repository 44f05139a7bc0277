import { posix } from 'node:path'
import picomatch from 'picomatch'
import * as v from 'valibot'
import { parse as parseYaml } from 'yaml'
import { TeaError } from '../../errors.ts'
import { parseJson } from '../../parse.ts'
import { projectPath, ROOT, readText } from './call.ts'
import type { ProjectFiles } from './files.ts'

const Patterns = v.array(v.string())
const Manifest = v.object({
  name: v.fallback(v.optional(v.string()), undefined),
  scripts: v.optional(v.record(v.string(), v.unknown()), {}),
  workspaces: v.optional(v.union([Patterns, v.object({ packages: v.optional(Patterns, []) })])),
})

export interface Package extends v.InferOutput<typeof Manifest> {
  /** Absolute. */
  cwd: string
  file: string
}

export function readPackage(files: ProjectFiles, cwd: string, name = 'package.json'): Package | undefined {
  const file = projectPath(`${cwd}/${name}`)
  const bytes = file ? files.read(file) : undefined
  return file && bytes ? { ...parseJson(Manifest, bytes, file), cwd, file } : undefined
}

/** The package that a package manager started in `cwd` would use. */
export function nearestPackage(files: ProjectFiles, cwd: string): Package | undefined {
  if (projectPath(cwd) === null) return undefined
  return readPackage(files, cwd) ?? nearestPackage(files, posix.dirname(cwd))
}

/** The workspaces of the nearest workspace root at or above `cwd`. */
export function listWorkspaces(files: ProjectFiles, cwd: string): Package[] {
  if (projectPath(cwd) === null) return []
  const patterns = workspacePatterns(files, cwd)?.map((pattern) =>
    pattern.replace(/^(!?)\.\//, '$1').replace(/\/$/, ''),
  )
  if (!patterns) return cwd === ROOT ? [] : listWorkspaces(files, posix.dirname(cwd))
  const wanted = patterns.filter((pattern) => pattern && !pattern.startsWith('!'))
  const ignore = patterns.filter((pattern) => pattern.startsWith('!')).map((pattern) => pattern.slice(1))
  const matches = picomatch(wanted, { ignore })
  const depth = Math.max(0, ...wanted.map((pattern) => pattern.split('/').length + (pattern.includes('**') ? 3 : 0)))
  const found: Package[] = []
  const visit = (folder: string, left: number) => {
    for (const name of (left > 0 && files.list(projectPath(folder) ?? '')) || []) {
      if (name === 'node_modules' || name.startsWith('.')) continue
      const child = `${folder}/${name}`
      const manifest = matches(posix.relative(cwd, child)) ? readPackage(files, child) : undefined
      if (manifest) found.push(manifest)
      visit(child, left - 1)
    }
  }
  visit(cwd, depth)
  return found
}

function workspacePatterns(files: ProjectFiles, cwd: string): string[] | undefined {
  const pnpm = readText(files, `${cwd}/pnpm-workspace.yaml`)
  if (pnpm) {
    try {
      return v.parse(v.optional(Patterns, []), parseYaml(pnpm.text, { logLevel: 'error' })?.packages)
    } catch (cause) {
      const message = `${pnpm.file} does not list packages: ${(cause as Error).message.split('\n')[0]}`
      throw new TeaError('INVALID_SHAPE', message, { hint: 'Correct the file.', file: pnpm.file, cause })
    }
  }
  const declared = readPackage(files, cwd)?.workspaces
  return Array.isArray(declared) ? declared : declared?.packages
}

/** The packages that `--workspace` or `--filter` values name, by package name or by folder. */
export function filterPackages(packages: Package[], filters: string[], cwd: string): Package[] {
  const matches = (item: Package, filter: string) => {
    const pattern = filter.replace(/^!|^\.\.\.\^?|\^?\.\.\.$/g, '').replace(/^\{(.*)\}$/, '$1')
    if (!pattern) return false
    const folder = posix.join(pattern, '.').replace(/\/$/, '')
    const path = posix.relative(cwd, item.cwd) || '.'
    const names = item.name ? [item.name, posix.basename(item.name)] : []
    return names.some((name) => picomatch.isMatch(name, pattern)) || picomatch.isMatch(path, [folder, `${folder}/*`])
  }
  const wanted = filters.filter((filter) => !filter.startsWith('!'))
  return packages
    .filter((item) => wanted.length === 0 || wanted.some((filter) => matches(item, filter)))
    .filter((item) => !filters.some((filter) => filter.startsWith('!') && matches(item, filter)))
}
