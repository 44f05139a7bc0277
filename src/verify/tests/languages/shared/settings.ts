import type { SourceProject } from '../../model.ts'
import { excluded, type Standing } from '../../standing.ts'

/** A runner's configuration file, as far as it bears on which tests run. */
export type Settings<T> = { path: string; value: T } | { path: string; broken: Standing }

/** Undefined if the file is absent, or `read` finds nothing of this runner's in it. A runner stops at a malformed one. */
export async function readSettings<T>(
  project: SourceProject<unknown>,
  path: string,
  read: (text: string) => Promise<T | undefined> | T | undefined,
): Promise<Settings<T> | undefined> {
  if (!project.has(path)) return undefined
  const broken = { path, broken: excluded(`${path} cannot be read`) }
  const found = await project.derive('runner settings', path, async (text) => {
    try {
      return { value: await read(text) }
    } catch {
      return null
    }
  })
  if (!found) return broken
  return found.value === undefined ? undefined : { path, value: found.value }
}

export interface XmlElement {
  name: string
  attributes: Record<string, string>
  text: string
  children: XmlElement[]
}

/** Returns the root element. */
export async function parseXml(text: string): Promise<XmlElement | undefined> {
  return (await import('./xml.ts')).readXml(text)
}

/** The elements at a path such as `build/plugins/plugin`. */
export function select(root: XmlElement | undefined, path: string): XmlElement[] {
  return path
    .split('/')
    .reduce(
      (found, name) => found.flatMap(({ children }) => children.filter((child) => child.name === name)),
      root ? [root] : [],
    )
}

export function textsAt(root: XmlElement | undefined, path: string): string[] {
  return select(root, path).map(({ text }) => text)
}
