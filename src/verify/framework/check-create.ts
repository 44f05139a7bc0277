import { posix } from 'node:path'
import { findEntry, isFileEntry, walkTree } from '../../store/tree.ts'
import { checkPipeline, formatFinding } from '../pipelines/check.ts'
import { type ProjectFiles, treeFiles } from '../test-commands/files.ts'
import { resolveCommand } from '../test-commands/resolve.ts'
import { extensionOf, isForeignPath } from '../tests/test-paths.ts'
import { type Case, firstInput, isContractLate, journalIssue, listed, presentAmong } from './case.ts'
import { ciCommands, configPaths, type Journal, testCommands, testFolders } from './journal.ts'
import type { Issue, SetupVerdict } from './verdict.ts'

const TEST_SOURCE =
  /\.([cm]?[jt]sx?|py|go|rs|rb|java|cs|kt|php|sh|feature|swift|cpp|c|ya?ml|dart|fsx?|vb|groovy|scala|exs?|clj[sc]?|lua|pl|robot)$/i

export const TEST_FILE = /[._](test|spec)\.\w+$|(^|\/)test_\w+\.py$/

/** All that Create must show before its commands are rerun. */
export function checkCreate(seen: Case): { issues: Issue[]; pipeline: SetupVerdict['pipeline'] } {
  const { journal, phases } = seen
  const issues: Issue[] = []
  if (!testCommands(journal)) {
    const message = "The contract's test_commands must list at least one command, and no blank one."
    issues.push(journalIssue(seen, 'contract', 'NO_TEST_COMMANDS', message))
  }
  if (phases.includes('framework')) issues.push(...checkTestSource(seen), ...checkNotNarrowed(seen))
  return { issues, pipeline: phases.includes('ci') ? checkCi(seen, issues) : null }
}

function* checkTestSource({ objects, after, journal }: Case): Generator<Issue> {
  const declared = testFolders(journal)
  const places = declared.length > 0 ? declared : journal.targets.framework
  const config = configPaths(journal)
  for (const place of places) {
    const entry = findEntry(objects, after, place)
    const files = entry?.kind === 'directory' ? walkTree(objects, entry.link, place) : [[place, entry] as const]
    for (const [path, file] of files) {
      if (!isFileEntry(file) || !TEST_SOURCE.test(path) || config.includes(path)) continue
      if (objects.read(file.link).toString().trim() !== '') return
    }
  }
  const message = `There is no test source in ${listed(places)}. Empty files and files that Git ignores do not count.`
  yield { code: 'NO_TEST_SOURCE', message }
}

/** Commands may pick files out of the test folders only if they did so before the work, through the same scripts. */
function* checkNotNarrowed(seen: Case): Generator<Issue> {
  const { objects, input, after, journal } = seen
  const files = treeFiles(objects, after)
  const picked = pickedFiles(journal, files)
  if (!picked?.every((path) => files.read(path))) return
  const isLate = isContractLate(seen)
  if (
    !isLate &&
    pickedFiles(journal, treeFiles(objects, firstInput(seen) ?? input))?.every((path) => picked.includes(path))
  )
    return
  const leftOut = testFolders(journal).flatMap((folder) => {
    const entry = findEntry(objects, after, folder)
    const paths = entry?.kind === 'directory' ? Array.from(walkTree(objects, entry.link, folder), ([path]) => path) : []
    const isAlike = (path: string) => picked.some((each) => extensionOf(each) === extensionOf(path))
    return paths.filter(
      (path) => TEST_FILE.test(path) && isAlike(path) && !isForeignPath(path) && !picked.includes(path),
    )
  })
  if (leftOut.length === 0) return
  const cause = isLate ? 'first appeared when the work was done' : 'runs scripts that were written after it'
  const message = `The contract ${cause}, and its commands leave out ${listed(leftOut)}.`
  yield journalIssue(seen, 'contract', 'CONTRACT_NARROW', message)
}

/** The test files that the commands name. Undefined if any of them names none, and so may run all. */
function pickedFiles(journal: Journal, files: ProjectFiles): string[] | undefined {
  const picks = (testCommands(journal) ?? [])
    .flatMap((command) => resolveCommand(command, { files }).invocations)
    .filter(({ kind }) => kind === 'runner' || kind === 'opaque')
    .map(({ argv, folder }) =>
      argv.map((word) => posix.join(folder ?? '', word)).filter((path) => TEST_FILE.test(path)),
    )
  return picks.length > 0 && picks.every((paths) => paths.length > 0) ? picks.flat() : undefined
}

function checkCi(seen: Case, issues: Issue[]): SetupVerdict['pipeline'] {
  const { objects, input, after, journal, request } = seen
  const refuse = (code: string, message: string) => {
    issues.push(journalIssue(seen, 'contract', code, message))
    return null
  }
  const { pipeline: path } = journal
  const [commands, localCommands] = [ciCommands(journal), testCommands(journal)]
  if (path === null) return refuse('NO_PIPELINE', 'The contract names no pipeline_target.')
  if (!localCommands || !presentAmong(seen, [path]).has(path)) return null
  if (!commands) return refuse('NO_TEST_COMMANDS', "The contract's ci_test_commands must be a list of commands.")
  if (!findEntry(objects, after, path))
    return refuse('PIPELINE_IGNORED', `Git ignores ${path}, so CI would never get it.`)

  const { nested } = request
  const platform = journal.platform ?? undefined
  const check = checkPipeline({ files: treeFiles(objects, after), path, platform, commands, localCommands, nested })
  issues.push(...check.findings.map((finding) => ({ code: finding.code, message: formatFinding(finding) })))
  if (request.platform !== 'auto' && request.platform !== check.platform) {
    refuse(
      'PIPELINE_PLATFORM',
      `The configured ci_platform is ${request.platform}, but the pipeline is for ${check.platform}.`,
    )
  }
  const isReplaced = /^(replace|overwrite)/i.test(journal.pipelineAction ?? '') && findEntry(objects, input, path)
  if (isReplaced && request.instructions.trim() === '') {
    refuse('PIPELINE_REPLACED', `${path} was replaced, which needs --instructions that ask for it.`)
  }
  return { path, platform: check.platform, proofs: check.proofs }
}
