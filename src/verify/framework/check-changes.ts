import { isWithin } from '../../store/names.ts'
import { isFileEntry } from '../../store/tree.ts'
import { diffTrees, type FileDifference } from '../../store/tree-diff.ts'
import { isHelperPath, nameOf } from '../tests/test-paths.ts'
import type { Case } from './case.ts'
import { namedPaths, testFolders } from './journal.ts'
import { recordFolders } from './request.ts'

const CODE =
  /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|rb|java|cs|kt|php|swift|c|cc|cpp|h|hpp|dart|fs|vb|scala|ex|clj[sc]?|lua|pl)$/i
/** `vite.config.ts` and the like. A bare `config.ts` is the application's. */
const TOOL_SETTINGS = /.[.-](config|conf|setup|workspace)\.[cm]?[jt]s$|^\..*rc\.[cm]?js$|^(setup|noxfile)\.py$/i
const TEST_TOOL = /^(jest|vitest|playwright|cypress|karma|wdio|mocha)[.-]/
const APPLICATION_FOLDER = /(^|\/)(src|lib|app|server|config)\//
/** Manifests, lock files, settings of tools and documentation, which any set-up may have to extend. */
const SETUP_FILE =
  /^(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|[jt]sconfig.*\.json|composer\.json|pyproject\.toml|(setup|tox|pytest)\.(cfg|ini)|requirements.*\.txt|Pipfile|go\.(mod|sum|work)|Cargo\.toml|Gemfile|pom\.xml|.*\.gradle(\.kts)?|.*\.(csproj|sln|lockb?)|Makefile|(README|CONTRIBUTING|CHANGELOG).*|\.\w*ignore|\.gitattributes|\.nvmrc|\.[\w-]*-versions?|\.env\.example|Jenkinsfile|azure-pipelines\.ya?ml|\.gitlab-ci\.yml)$/i
/** Running tests writes these, whether the project ignores them or not. */
const CACHE = /(^|\/)(__pycache__|\.pytest_cache|node_modules\/\.(cache|vite|vite-temp))\//

export type Compared = Omit<Case, 'context'>
export type Change = Pick<FileDifference, 'path' | 'change'> & Partial<FileDifference>

/** What differs between the two trees, apart from caches and the records that this set-up keeps of itself. */
export function projectChanges(seen: Omit<Compared, 'journal'>): Change[] {
  const { objects, input, after, request, facts } = seen
  const folders = recordFolders(request.testArtifacts)
  const reports = request.operation === 'validate' ? seen.phases.flatMap((phase) => facts.journal?.reports[phase]) : []
  const reserved = seen.phases.flatMap((phase) => facts.resumed[0]?.reports[phase])
  const isRecord = ({ path, change }: Change) => {
    if (path === request.journal) return true
    if (reports.includes(path) && (change === 'added' || reserved.includes(path)) && !request.inputs.includes(path))
      return true
    if (!folders.some((folder) => isWithin(path, folder))) return false
    // A new Create displaces the checkpoints of the one before it.
    const isCheckpoint = request.operation === 'create' && path.endsWith('-progress.md')
    return isCheckpoint || (change === 'added' && /(\.md|\.json|\.checkpoints\/.*)$/.test(path))
  }
  const credentials = facts.changedCredentials.map((path): Change => ({ path, change: 'modified' }))
  return [...diffTrees(objects, input, after), ...credentials].filter(
    (each) => !isRecord(each) && !CACHE.test(each.path),
  )
}

/** The changes that the operation had no right to make, each with the reason. */
export function strayChanges(seen: Compared, changes: Change[]): { path: string; message: string }[] {
  const { request, facts } = seen
  const rule = {
    validate: 'Validate may change no project file',
    edit: 'Edit may change only its inputs',
    create: "Create keeps the project's own files",
  }[request.operation]
  const named = pathsIn(request.instructions)
  const isAllowed = (change: Change) =>
    request.operation === 'create'
      ? named.some((path) => isWithin(change.path, path)) || isPartOfSetUp(seen, change)
      : request.operation === 'edit' && request.inputs.some((input) => isWithin(change.path, input))
  return [
    ...changes
      .filter((each) => !isAllowed(each))
      .map(({ path, change }) => ({ path, message: `${path} was ${change}, but ${rule}.` })),
    ...facts.inherited.map((path) => ({ path, message: `${path} was changed before the Resume, but ${rule}.` })),
  ]
}

/** Whether a file is the project's own code, as opposed to its tests and the settings of its tools. */
export function isApplicationCode(path: string): boolean {
  const name = nameOf(path)
  const isSettings = TOOL_SETTINGS.test(name) && (TEST_TOOL.test(name) || !APPLICATION_FOLDER.test(path))
  return CODE.test(name) && !isSettings && !isHelperPath(path)
}

function pathsIn(text: string): string[] {
  const words = text.split(/[\s`'"(),;:]+/).map((word) => word.replace(/^\.\/|[./]+$/g, ''))
  return words.filter((word) => /[./]/.test(word))
}

function isPartOfSetUp({ objects, journal }: Compared, { path, change, before, after }: Change): boolean {
  if (change !== 'modified') return change === 'added'
  const name = nameOf(path)
  if (SETUP_FILE.test(name) || isHelperPath(path) || path === '.claude/settings.json') return true
  if (!CODE.test(name)) {
    const inTests = testFolders(journal).some((folder) => folder !== '' && isWithin(path, folder))
    return inTests || namedPaths(journal).includes(path)
  }
  if (!isApplicationCode(path)) return true
  // Rust keeps its unit tests at the end of the file that they test.
  if (!name.endsWith('.rs') || !isFileEntry(before) || !isFileEntry(after)) return false
  const [old, now] = [objects.read(before.link).toString().trimEnd(), objects.read(after.link).toString()]
  return now.startsWith(old) && now.slice(old.length).trimStart().startsWith('#[cfg(test)]')
}
