import { TeaError } from '../../errors.ts'
import { formatJson } from '../../parse.ts'
import { AgentError } from '../../run/attempt-record.ts'
import type { OpenRun } from '../../run/lifecycle.ts'
import type { Masker } from '../../run/masker.ts'
import { isCredentialFile } from '../../store/credential-files.ts'
import type { Link } from '../../store/link.ts'
import { readRun } from '../../store/manifest.ts'
import { findEntry } from '../../store/tree.ts'
import { projectChanges, strayChanges } from '../../verify/framework/check-changes.ts'
import { FACTS_FILE, REPORTS_FOLDER, type SetupFacts } from '../../verify/framework/facts.ts'
import { type Journal, namedPaths } from '../../verify/framework/journal.ts'
import { readCase } from '../../verify/framework/judge.ts'
import { PHASES } from '../../verify/framework/request.ts'
import { digestOf } from './digest.ts'
import type { JournalWatch } from './journal-watch.ts'
import type { Settings } from './options.ts'
import { ifReadable, readJournal, readRecord, statOf } from './paths.ts'
import type { ProjectWatch } from './project-watch.ts'

/** A disk's clock may lag the system's by a tick. */
const CLOCK_SLACK_MS = 20

export interface Gathering {
  settings: Settings
  masker: Masker
  projectWatch: ProjectWatch
  journalWatch: JournalWatch
  resumed: Journal[]
}

/** Records what the judge needs to know of the project as the agent left it. Returns the journal, which is not masked. */
export function gatherFacts(run: OpenRun, gathering: Gathering): Journal | undefined {
  const { settings, masker, projectWatch, journalWatch, resumed } = gathering
  const { place, request, digests, previous } = settings
  const { project } = place
  const isSavedRequestIntact = journalWatch.restoreSavedRequest()
  try {
    const journal = readJournal(place)
    const present = (journal ? namedPaths(journal) : []).flatMap((path) => {
      const stat = ifReadable(() => statOf(project, path))
      return stat ? { path, isNew: stat.mtimeMs >= Date.parse(run.start.time) - CLOCK_SLACK_MS } : []
    })
    for (const path of request.operation === 'validate'
      ? PHASES.flatMap((phase) => journal?.reports[phase] ?? [])
      : []) {
      const bytes = ifReadable(() => readRecord(project, path))
      if (bytes && !isCredentialFile(path, bytes)) run.addContext(`${REPORTS_FOLDER}/${path}`, masker.bytes(bytes))
    }
    const facts: SetupFacts = {
      journal: journal ?? null,
      previousId: previous.journal?.runId ?? null,
      resumed,
      frozen: journalWatch.frozen ?? null,
      present,
      inputs: request.inputs.map((path) => ({
        path,
        before: digests.get(path) ?? null,
        after: digestOf(project, path),
      })),
      changedCredentials: projectWatch.changedCredentials(),
      inherited: request.resume && run.after ? inheritedChanges(run, run.after, journal?.runId) : [],
      isSavedRequestIntact,
      isHistoryIntact: run.isHistoryIntact(),
    }
    run.addContext(FACTS_FILE, formatJson(masker.json(facts)))
    return journal
  } catch (error) {
    if (!(error instanceof TeaError)) throw error
    const { code, message, hint, file, line } = error
    throw new AgentError('environment-parser', code, message, { hint, file, line, cause: error })
  }
}

/** A Resume must not launder what an earlier run of the same set-up was refused for. */
function inheritedChanges({ project, transaction }: OpenRun, after: Link, runId: string | null | undefined): string[] {
  const { objects } = transaction
  const paths = new Set<string>()
  for (const { kind, workspace, run: link } of project.store.state.history()) {
    if (kind !== 'framework' || workspace !== project.scopes.workspace) continue
    const earlier = ifReadable(() => readCase({ ...readRun(objects, link.hash), objects }))
    const journal = earlier?.facts.journal
    if (!earlier || !journal) continue
    if (journal.runId !== runId) break
    for (const { path } of strayChanges({ ...earlier, journal }, projectChanges(earlier))) {
      const [was, left, is] = [earlier.input, earlier.after, after].map(
        (tree) => findEntry(objects, tree, path)?.link?.hash,
      )
      if (is === left && is !== was) paths.add(path)
    }
  }
  return [...paths].sort()
}
