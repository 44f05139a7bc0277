import { resolve } from 'node:path'
import picomatch from 'picomatch'
import { decodeText } from '../../parse.ts'
import { isCredentialFile } from '../../store/credential-files.ts'
import { isFile, isFolder } from '../../store/disk.ts'
import { readFile } from '../../store/disk-files.ts'
import { childPath } from '../../store/names.ts'
import type { Project } from '../../store/project.ts'
import { isGitFolderName, isOwnName, relativeInside, resolveInProject } from '../../store/project-paths.ts'
import { type Configuration, expandPath } from './configuration.ts'
import { invalidSetting, type Layer } from './layers.ts'

/** Facts go into a prompt, and no model reads more than this. */
const MAX_FACT_BYTES = 4 << 20

/** Replaces each `file:` fact by the files it names, and adds those to `files`. */
export function expandFacts(
  project: Project,
  facts: string[],
  { layer, configuration, files }: { layer: Layer; configuration: Configuration; files: string[] },
): string[] {
  const { disk } = project.store.host
  let sizeBytes = 0
  return facts.flatMap((fact) => {
    if (!fact.startsWith('file:')) return [expandPath(project, fact)]
    const refuse = (problem: string, hint: string) =>
      invalidSetting(layer, 'persistent_facts', `has ${JSON.stringify(fact)}, which ${problem}`, hint)
    const written = expandPath(project, fact.slice('file:'.length).trim(), configuration.testArtifacts)
    const pattern = relativeInside(project.root, resolve(project.root, written))
    if (pattern === undefined) throw refuse('leads outside the project', 'Name files inside the project.')
    const matches = matchFiles(project, pattern)
    if (matches.length === 0) throw refuse('matches no file', 'Correct the path, or remove the fact.')
    return matches.map((path) => {
      const real = resolveInProject(project, path, 'The fact file')
      sizeBytes += disk.lstat(`${project.root}/${real}`)?.size ?? 0
      if (sizeBytes > MAX_FACT_BYTES) throw refuse('brings the facts to more than 4 MiB', 'Name fewer files.')
      const bytes = readFile(disk, `${project.root}/${real}`)
      if (isCredentialFile(real, bytes)) {
        throw refuse(`would send the credential file ${path} to the agent`, 'Narrow the pattern.')
      }
      files.push(real)
      return `From ${path}:\n${decodeText(bytes, path)}`
    })
  })
}

function matchFiles(project: Project, pattern: string): string[] {
  const { disk } = project.store.host
  const statOf = (path: string) => disk.lstat(`${project.root}/${resolveInProject(project, path, 'The fact file')}`)
  if (isFile(statOf(pattern))) return [pattern]
  const { base, glob } = picomatch.scan(pattern)
  if (!glob || !isFolder(statOf(base))) return []
  const matches = picomatch(pattern, { dot: true })
  const isSkipped = (name: string) =>
    isGitFolderName(name) || isOwnName(name) || (['node_modules', '.tea-runs'].includes(name) && !glob.includes(name))
  const walk = (folder: string, depth: number): string[] =>
    [...disk.listWithKinds(`${project.root}/${folder}`)].flatMap(([name, isFolder]) => {
      const path = childPath(folder, name)
      if (isFolder) return depth > 1 && !isSkipped(name) ? walk(path, depth - 1) : []
      return matches(path) && isFile(statOf(path)) ? [path] : []
    })
  return walk(base, glob.includes('**') ? Number.POSITIVE_INFINITY : glob.split('/').length).sort()
}
