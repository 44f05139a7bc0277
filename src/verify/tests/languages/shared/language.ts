import type { Language, ParsedFile, SourceProject } from '../../model.ts'
import type { Rules } from './codebase.ts'
import type { Facts } from './facts.ts'

interface Definition<F extends Facts> {
  name: string
  extension: string
  mayHoldTests(path: string): boolean
  /** Tests and their helpers. By default, the files that may hold tests and those in folders of test support. */
  isTestCode?(path: string): boolean
  reader(): Promise<{ read(text: string, path: string): Promise<ParsedFile<F>> }>
  rules(): Promise<{ rules: Rules<F> }>
}

const SUPPORT = /(^|\/)(tests?|testing|e2e|(\w+[_.-])?test[_.-]?(utils?|helpers?|support|kit|lib|fixtures))(\/|\.\w+$)/i

export function isSupport(path: string): boolean {
  return SUPPORT.test(path)
}

/** Makes a language whose reader loads with the first file to parse, and whose rules load with the first to judge. */
export function defineLanguage<F extends Facts>(definition: Definition<F>): Language {
  const { name, extension, mayHoldTests } = definition
  const isHelper = definition.isTestCode ?? ((path: string) => mayHoldTests(path) || isSupport(path))
  let reader: ReturnType<typeof definition.reader> | undefined

  const open = (project: SourceProject) =>
    project.once(`${name} code`, async () => {
      const [{ rules }, { Codebase }, { refineTests }] = await Promise.all([
        definition.rules(),
        import('./codebase.ts'),
        import('./refine.ts'),
      ])
      const isTestCode = (path: string) => path.endsWith(extension) && isHelper(path)
      return { code: new Codebase(project as SourceProject<F>, rules, isTestCode), refineTests }
    })

  return {
    name,
    extensions: [extension],
    mayHoldTests,
    isHelper,
    async parse(text, path) {
      reader ??= definition.reader()
      return (await reader).read(text, path)
    },
    async refine(path, _file, project) {
      const { code, refineTests } = await open(project)
      const source = await code.source(path)
      return source ? refineTests(source, code) : []
    },
    async imports(path, _file, project) {
      const { code } = await open(project)
      const source = await code.source(path)
      return source ? code.imports(source) : []
    },
  }
}
