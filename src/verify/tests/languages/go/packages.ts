import { indexBy } from '../../../../maps.ts'
import { folderOf } from '../../test-paths.ts'
import type { Codebase, Source, Target } from '../shared/codebase.ts'
import { within } from '../shared/paths.ts'
import type { GoFacts } from './facts.ts'

type Code = Codebase<GoFacts>

/** The test files of one package, indexed once for all of them. */
export interface TestPackage {
  files: Source<GoFacts>[]
  /** Those that hold no test, and so are there for the others. */
  helpers: Source<GoFacts>[]
  routines: Map<string, Target<GoFacts>[]>
  filesByType: Map<string, Source<GoFacts>[]>
  hasFocus: boolean
}

export function testPackageOf({ path }: Source, code: Code): Promise<TestPackage> {
  const folder = folderOf(path)
  return code.once(`${folder}/`, 'tests', async () => {
    const files = await code.sources(code.project.filesIn(folder).filter((file) => file.endsWith('_test.go')))
    return {
      files,
      helpers: files.filter(({ blocks }) => blocks.length === 0),
      routines: routinesIn(files),
      filesByType: indexBy(files, ({ facts }) => facts.groups.map(({ name }) => name)),
      hasFocus: files.some(({ facts }) => facts.focused.length > 0),
    }
  })
}

/** The files of a package other than its tests. */
export function packageFiles(folder: string, code: Code): string[] {
  return code.once(`${folder}/`, 'files', () =>
    code.project.filesIn(folder).filter((path) => path.endsWith('.go') && !path.endsWith('_test.go')),
  )
}

/** What those files declare, by name. Unless `withProduct`, only the test code among them is parsed. */
export function packageRoutines(
  folder: string,
  withProduct: boolean,
  code: Code,
): Promise<Map<string, Target<GoFacts>[]>> {
  const files = packageFiles(folder, code)
  return code.once(files, `routines ${withProduct}`, async () =>
    routinesIn(await code.sources(withProduct ? files : files.filter(code.isTestCode))),
  )
}

function routinesIn(files: Source<GoFacts>[]): Map<string, Target<GoFacts>[]> {
  const targets = files.flatMap((source) => source.facts.routines.map((routine) => ({ source, routine, sure: true })))
  return indexBy(targets, ({ routine }) => [routine.name])
}

/** The folder of an imported package, if a module of the project holds it. */
export async function packageFolder(name: string, code: Code): Promise<string | undefined> {
  const modules = await code.once(code, 'modules', async () => {
    const found = []
    for (const path of code.project.paths.filter((file) => file === 'go.mod' || file.endsWith('/go.mod'))) {
      const module = await code.project.derive(
        'go module',
        path,
        (text) => /^\s*module\s+"?([^\s"]+)/m.exec(text)?.[1] ?? null,
      )
      if (module) found.push({ module, folder: folderOf(path) })
    }
    return found.sort((one, other) => other.module.length - one.module.length)
  })
  const home = modules.find(({ module }) => name === module || name.startsWith(`${module}/`))
  return home && within(home.folder, name.slice(home.module.length))
}
