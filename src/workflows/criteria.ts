import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { hasCode, TeaError } from '../errors.ts'
import type { Project } from '../store/project.ts'
import { resolveInProject } from '../store/project-paths.ts'
import { readDocument } from '../verify/criteria/document.ts'
import { identifyTarget } from '../verify/criteria/identity.ts'
import { selectCriteria } from '../verify/criteria/select.ts'

export interface CriteriaOptions {
  file: string
  /** The folder that `file` is relative to; by default the project root. */
  from?: string | undefined
  targetId?: string | undefined
}

/** What a trace of `file` would freeze. */
export async function readCriteria(project: Project, { file, from = project.root, targetId }: CriteriaOptions) {
  const path = resolveInProject(project, resolve(from, file), 'The file')
  let bytes: Uint8Array
  try {
    bytes = readFileSync(join(project.root, path))
  } catch (cause) {
    if (!hasCode(cause, 'ENOENT', 'ENOTDIR', 'EISDIR')) throw cause
    throw new TeaError(
      'DOCUMENT_NOT_FOUND',
      `${file} ${hasCode(cause, 'EISDIR') ? 'is a folder' : 'does not exist'}.`,
      {
        hint: 'Name a story, an epic or a requirements file.',
        file,
        cause,
      },
    )
  }
  const document = await readDocument(path, bytes)
  const target = identifyTarget({ document, targetId })
  return { path, target, criteria: selectCriteria(document, targetId), notes: document.notes }
}
