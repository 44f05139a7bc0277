import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import { ancestors } from '../../store/repository.ts'

const ManifestSchema = v.object({
  name: v.optional(v.string()),
  version: v.optional(v.string()),
  bin: v.optional(v.union([v.string(), v.record(v.string(), v.string())])),
  exports: v.optional(v.unknown()),
})

export interface InstalledPackage extends v.InferOutput<typeof ManifestSchema> {
  folder: string
}

/** The nearest `path` in a `node_modules` at or above the root. Global folders and NODE_PATH are not the project's. */
export function findInstalled(root: string, path: string): string | undefined {
  return Array.from(ancestors(root), (folder) => join(folder, 'node_modules', path)).find(existsSync)
}

export function findPackage(root: string, name: string): InstalledPackage | undefined {
  const path = findInstalled(root, `${name}/package.json`)
  if (!path) return undefined
  return { ...parseJson(ManifestSchema, readFileSync(path), path), folder: realpathSync(join(path, '..')) }
}

/** The file that Node would import for a subpath, such as `./dev`. */
export function exportedFile({ folder, exports }: InstalledPackage, subpath: string): string | undefined {
  const Conditions = v.record(v.string(), v.unknown())
  let target = v.is(Conditions, exports) ? exports[subpath] : undefined
  while (v.is(Conditions, target)) {
    target = Object.entries(target).find(([condition]) => ['node', 'import', 'default'].includes(condition))?.[1]
  }
  return typeof target === 'string' ? join(folder, target) : undefined
}
