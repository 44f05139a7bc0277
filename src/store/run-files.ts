import { TeaError } from '../errors.ts'
import { closestOf } from '../suggest.ts'
import { shortId } from './link.ts'
import type { Run } from './manifest.ts'
import type { ObjectReader } from './objects.ts'
import { runParts } from './run-parts.ts'
import { type Entry, findEntry, readTree, type Tree } from './tree.ts'

/** The top of a run as `REV:PATH` sees it. Empty parts are left out, except the input. */
export function runRoot(objects: ObjectReader, run: Run): Tree {
  const root: Tree = new Map()
  for (const [name, link] of runParts(run)) {
    if (link.codec === 'raw') {
      root.set(name, { kind: 'file', sizeBytes: objects.sizeOf(link.hash) ?? 0, link })
      continue
    }
    const entries = [...readTree(objects, link).values()]
    const sizeBytes = entries.reduce((sum, entry) => sum + entry.sizeBytes, 0)
    if (entries.length > 0 || name === 'input') root.set(name, { kind: 'directory', sizeBytes, link })
  }
  return root
}

/** The entry at a path of a run, such as `input/src/app.ts`. */
export function findRunFile(objects: ObjectReader, run: Run, path: string): Entry {
  const [first = '', ...rest] = path.split('/').filter((name) => name !== '' && name !== '.')
  const root = runRoot(objects, run)
  const top = root.get(first)
  const entry = rest.length === 0 ? top : top?.kind === 'directory' && findEntry(objects, top.link, rest.join('/'))
  if (entry) return entry
  const id = shortId(run.id)
  const names = [first, ...rest]
  const isInput = path !== '' && findEntry(objects, run.input, names.join('/')) !== undefined
  const guess = isInput ? ['input', ...names].join('/') : nearestPath(objects, root, names)
  throw new TeaError('UNKNOWN_PATH', `Run ${id} has no file ${JSON.stringify(path)}.`, {
    hint: guess ? `Did you mean ${id}:${guess}?` : `\`tea ls ${id}\` lists its files.`,
  })
}

/** The path whose every name is nearest to the one typed, if there is one. */
function nearestPath(objects: ObjectReader, tree: Tree, [name = '', ...rest]: string[]): string | undefined {
  const nearest = closestOf(name, [...tree.keys()])
  if (nearest === undefined || rest.length === 0) return nearest
  const entry = tree.get(nearest)
  const below = entry?.kind === 'directory' ? nearestPath(objects, readTree(objects, entry.link), rest) : undefined
  return below && `${nearest}/${below}`
}
