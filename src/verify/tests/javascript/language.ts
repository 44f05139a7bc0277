import type { Language } from '../model.ts'
import { isInTestFolder, nameOf } from '../test-paths.ts'
import type { Facts } from './facts.ts'
import { refineByHelpers } from './helpers.ts'
import { EXTENSIONS, importsOf } from './modules.ts'
import { findExclusion } from './runner-config.ts'

const TEST_NAME = /(?:^|[-_.])(?:tests?|spec|cy|e2e)\.\w+$|^test[-_]|[a-z](?:Test|Spec)\.\w+$/

let parser: Promise<typeof import('./parse.ts')> | undefined

export const javascript: Language<Facts> = {
  name: 'javascript',
  extensions: EXTENSIONS,
  mayHoldTests: (path) =>
    (TEST_NAME.test(nameOf(path)) || isInTestFolder(path)) && !/\.(?:d\.[cm]?ts|min\.js)$/.test(path),
  async parse(text, path) {
    parser ??= import('./parse.ts')
    return (await parser).parseJavaScript(text, path)
  },
  async refine(path, file, project) {
    const refinements = await refineByHelpers(path, file, project)
    const reason = await findExclusion(path, file.facts.runners, project)
    return reason ? [...refinements, { state: 'excluded', reason }] : refinements
  },
  imports: (path, file, project) => importsOf(path, file.facts, project),
}
