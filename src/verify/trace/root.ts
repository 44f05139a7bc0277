import * as v from 'valibot'
import { sha256 } from '../../store/link.ts'

/** The project's root as an agent saw it: the path, or what tells it in a text without saying where it was. */
export const RootSchema = v.union([v.string(), v.object({ hash: v.string(), length: v.number() })])
type Root = v.InferOutput<typeof RootSchema>

export function fingerprintRoot(path: string): Root {
  return { hash: sha256(path), length: path.length }
}

/** Makes the absolute paths in a text project-relative. */
export function withoutRoot(text: string, root: Root): string {
  const path = typeof root === 'string' ? root : findRoot(text, root)
  return path === undefined ? text : text.replaceAll(`${path}/`, '').replaceAll(`${path}\\`, '')
}

function findRoot(text: string, { hash, length }: Exclude<Root, string>): string | undefined {
  for (const { index } of text.matchAll(/[/\\]|[A-Za-z]:/g)) {
    const candidate = text.slice(index, index + length)
    if (/[/\\]/.test(text[index + length] ?? '') && sha256(candidate) === hash) return candidate
  }
  return undefined
}
