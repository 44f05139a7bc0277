import { indexBy } from '../../../../maps.ts'
import { folderOf, foldersAbove } from '../../test-paths.ts'
import { type Codebase, named, type Source, type Target } from '../shared/codebase.ts'
import { splitCall } from '../shared/facts.ts'
import { stemOf, within } from '../shared/paths.ts'
import type { PythonFacts } from './facts.ts'

type Code = Codebase<PythonFacts>

/** The file of a module. `sys.path` is unknown, so it is sought from each folder above, then under any source root. */
function moduleFile(dotted: string, from: string, code: Code): string | undefined {
  return code.once(`${folderOf(from)}/`, dotted, () => {
    const dots = /^\.*/.exec(dotted)?.[0].length ?? 0
    const tail = dotted.slice(dots).replaceAll('.', '/')
    const above = foldersAbove(from)
    const isPackage = (folder: string) => folder !== '' && code.project.has(`${folder}/__init__.py`)
    const roots =
      dots > 0
        ? above.slice(dots - 1, dots)
        : above.flatMap((folder) => (isPackage(folder) ? [] : [folder, within(folder, 'src')]))
    const near = roots
      .flatMap((root) => [`${within(root, tail)}.py`, within(root, tail, '__init__.py')])
      .find((path) => code.project.has(path))
    if (near || dots > 0) return near
    const modulePath = (path: string) => path.replace(/(\/__init__)?\.py$/, '')
    const byName = code.once(code, 'modules', () =>
      indexBy(code.project.paths, (path) => (path.endsWith('.py') ? [stemOf(modulePath(path))] : [])),
    )
    const fitting = (byName.get(stemOf(tail)) ?? []).filter((path) => `/${modulePath(path)}`.endsWith(`/${tail}`))
    const rooted = fitting.filter((path) => !isPackage(modulePath(path).slice(0, -tail.length - 1)))
    return rooted.length === 1 ? rooted[0] : undefined
  })
}

/** The module that a dotted name is, or else the one that it is a member of. */
export function fileOf(dotted: string, from: string, code: Code): string | undefined {
  const parent = parentOf(dotted)
  return moduleFile(dotted, from, code) ?? (parent ? moduleFile(parent, from, code) : undefined)
}

function parentOf(dotted: string): string {
  return dotted.replace(/(?<=[^.])\.[^.]+$|[^.]+$/, '')
}

const MAX_REEXPORTS = 5

/** The function that a name means in a module, through its imports and theirs. */
export async function functionNamed(
  call: string,
  source: Source<PythonFacts>,
  code: Code,
  depth = 0,
): Promise<Target<PythonFacts>[]> {
  const own = named(call, [source], ({ group }) => group === undefined)
  if (own.length > 0 || depth > MAX_REEXPORTS) return own
  for (const [local, target] of source.facts.bindings) {
    if (local !== '*' && call !== local && !call.startsWith(`${local}.`)) continue
    const dotted = local === '*' ? `${target}.${call}` : target + call.slice(local.length)
    const path = moduleFile(local === '*' ? target : parentOf(dotted), source.path, code)
    const module = path && code.isTestCode(path) ? await code.source(path) : undefined
    const found = module
      ? await functionNamed(local === '*' ? call : splitCall(dotted).name, module, code, depth + 1)
      : []
    if (found.length > 0) return found
  }
  return []
}

/** The `conftest.py` files above a file, nearest first, and the plugins that they or the file load. */
export function pluginsOf(source: Source<PythonFacts>, code: Code): Promise<Source<PythonFacts>[]> {
  return code.once(source, 'plugins', async () => {
    const paths = foldersAbove(source.path).map((folder) => within(folder, 'conftest.py'))
    const conftests = await code.sources(paths.filter((path) => code.project.has(path)))
    const loaded = [source, ...conftests].flatMap(({ facts, path }) =>
      facts.plugins.flatMap((name) => moduleFile(name, path, code) ?? []),
    )
    return [...conftests, ...(await code.sources(loaded))]
  })
}
