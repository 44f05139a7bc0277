import { TeaError } from '../../errors.ts'
import { decodeText } from '../../parse.ts'
import { findEntry, isFileEntry } from '../../store/tree.ts'
import type { Evidence } from '../judge.ts'
import type { RequirementDocument } from './model.ts'

/** A frozen project, and where to remember what was read from it. */
export type FrozenProject = Pick<Evidence, 'objects' | 'input' | 'memo'>

/** Reads a requirements document: Gherkin if it is named `.feature`, else Markdown. It may have no criteria. */
export async function readDocument(path: string, bytes: Uint8Array): Promise<RequirementDocument> {
  const text = readText(bytes, path)
  if (!/\.feature$/i.test(path)) return (await import('./markdown.ts')).readMarkdown(path, text)
  return (await import('./gherkin.ts')).readFeatureFile(path, text)
}

/** Reads a document from a frozen tree, or recalls it. */
export function loadDocument({ objects, input, memo }: FrozenProject, path: string): Promise<RequirementDocument> {
  const entry = findEntry(objects, input, path)
  if (!isFileEntry(entry)) {
    throw new TeaError('DOCUMENT_NOT_FOUND', `${path} is not a file in the frozen project.`, {
      hint: 'Name a story, an epic or a requirements file, relative to the project root.',
      file: path,
    })
  }
  return memo(`document ${entry.link.hash} ${path}`, () => readDocument(path, objects.read(entry.link)))
}

/** A text file with `\n` line ends. */
export function readText(bytes: Uint8Array, path: string): string {
  return decodeText(bytes, path).replace(/\r\n?/g, '\n')
}
