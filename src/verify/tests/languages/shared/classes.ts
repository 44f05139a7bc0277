import { indexBy } from '../../../../maps.ts'
import { foldersAbove } from '../../test-paths.ts'
import type { Codebase, Source } from './codebase.ts'
import type { Facts } from './facts.ts'
import { stemOf } from './paths.ts'
import type { SyntaxNode } from './syntax.ts'

/** For Java, C# and PHP, where a file uses a class by naming it. Qualified names are joined by dots. */
export interface ClassFacts extends Facts {
  namespace: string
  /** The capitalised names in its code. */
  mentions: string[]
}

export function mentionsIn(root: SyntaxNode): string[] {
  const names = root.findAll('identifier', 'type_identifier', 'name').map(({ text }) => text)
  return [...new Set(names)].filter((name) => /^\p{Lu}/u.test(name))
}

/** The files of the classes that a file names. Test code is known by what it declares, the product by its file names. */
export async function filesOfClasses<F extends ClassFacts>(source: Source<F>, code: Codebase<F>): Promise<string[]> {
  const { facts, path } = source
  const extension = path.slice(path.lastIndexOf('.'))
  const declared = await code.once(code, 'declared', async () =>
    indexBy(await code.testCode(), (file) => [
      ...file.facts.groups.filter(({ outer }) => outer === undefined).map(({ name }) => name),
      ...file.facts.routines.filter(({ role }) => role === 'extension').map(({ name }) => name),
    ]),
  )
  const product = code.once(code, 'product', () =>
    indexBy(code.project.paths, (file) => (file.endsWith(extension) && !code.isTestCode(file) ? [stemOf(file)] : [])),
  )
  const rootOf = (qualified: string) => qualified.split('.', extension === '.java' ? 2 : 1).join()
  const nearest = (paths: string[]) =>
    foldersAbove(path)
      .map((folder) => paths.filter((other) => folder === '' || other.startsWith(`${folder}/`)))
      .find((found) => found.length > 0) ?? []

  return facts.mentions.flatMap((name) => {
    const explicit = extension === '.cs' ? undefined : facts.imports.find((qualified) => qualified.endsWith(`.${name}`))
    const candidates = (declared.get(name) ?? []).filter(
      (file) => !explicit || explicit === `${file.facts.namespace}.${name}`,
    )
    const visible = candidates.filter(({ facts: { namespace } }) => namespace === facts.namespace)
    const files = (visible.length > 0 ? visible : candidates).map((file) => file.path)
    if (files.length > 0) return files.length === 1 ? files : nearest(files)
    const others = product.get(name) ?? []
    if (others.length === 0) return []
    if (!explicit) return nearest(others)
    const tail = `/${explicit.split('.').slice(-2).join('/')}${extension}`.toLowerCase()
    const placed = others.filter((file) => `/${file}`.toLowerCase().endsWith(tail))
    return nearest(placed.length > 0 || rootOf(explicit) !== rootOf(facts.namespace) ? placed : others)
  })
}

/** How a call on this receiver is written in a body's summary. */
export function receiverName(receiver: SyntaxNode | undefined): string {
  const text = !receiver ? 'this' : receiver.end - receiver.start < 100 ? receiver.text : ''
  if (/^(\$?this|self|static)$/.test(text)) return 'this'
  if (/^(super|base|parent)$/.test(text)) return 'super'
  return /^[\w.\\$]+$/.test(text) ? (text.split(/[.\\]/).at(-1) as string) : ''
}
