import { type ClassFacts, filesOfClasses } from '../shared/classes.ts'
import type { Rules } from '../shared/codebase.ts'
import { excluded } from '../shared/facts.ts'
import { covers, folderOf, foldersAbove, within } from '../shared/paths.ts'
import { parseXml, readSettings, select } from '../shared/settings.ts'

export const rules: Rules<ClassFacts> = {
  imports: filesOfClasses,

  configured({ source }, code) {
    return code.once(source, 'project file', async () => {
      const [path] = foldersAbove(source.path).flatMap((folder) =>
        code.project.filesIn(folder).filter((file) => file.endsWith('.csproj')),
      )
      const settings = path ? await readSettings(code.project, path, removedFiles) : undefined
      if (!settings || 'broken' in settings) return settings?.broken
      const isRemoved = settings.value.some((glob) => covers(within(folderOf(settings.path), glob), source.path))
      return isRemoved ? excluded(`is removed from the build by ${settings.path}`) : undefined
    })
  },
}

async function removedFiles(text: string): Promise<string[]> {
  const items = select(await parseXml(text), 'ItemGroup/Compile')
  return items.flatMap(({ attributes }) => attributes.Remove?.split(';') ?? []).filter(Boolean)
}
