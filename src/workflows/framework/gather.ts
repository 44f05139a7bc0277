import { TeaError } from '../../errors.ts'
import { formatJson } from '../../parse.ts'
import { AgentError } from '../../run/attempt-record.ts'
import type { OpenRun } from '../../run/lifecycle.ts'
import type { Masker } from '../../run/masker.ts'
import type { ProjectWatch } from '../../run/project-watch/project-watch.ts'
import { isCredentialFile } from '../../store/credential-files.ts'
import { putTree, readTree } from '../../store/tree.ts'
import { isContractLate } from '../../verify/framework/case.ts'
import { BEGAN_FOLDER, FACTS_FILE, REPORTS_FOLDER, type SetupFacts } from '../../verify/framework/facts.ts'
import { type Journal, namedPaths } from '../../verify/framework/journal.ts'
import { PHASES, phasesOf, readSetupRequest } from '../../verify/framework/request.ts'
import { digestOf } from './digest.ts'
import { earlierRuns, inheritedChanges } from './earlier-runs.ts'
import type { JournalWatch } from './journal-watch.ts'
import type { Settings } from './options.ts'
import { ifReadable, readJournal, readRecord, statOf } from './paths.ts'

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
      inherited: [],
      wasContractLate: false,
      isSavedRequestIntact,
      isHistoryIntact: run.isHistoryIntact(),
    }
    const inherited = request.resume && journal ? inherit(run, facts, journal) : {}
    run.addContext(FACTS_FILE, formatJson(masker.json({ ...facts, ...inherited })))
    return journal
  } catch (error) {
    if (!(error instanceof TeaError)) throw error
    const { code, message, hint, file, line } = error
    throw new AgentError('environment-parser', code, message, { hint, file, line, cause: error })
  }
}

/** What a Resume takes over from the earlier runs of its set-up. It also records the project as the first one found it. */
function inherit(run: OpenRun, facts: SetupFacts, journal: Journal): Partial<SetupFacts> {
  const { after, start, transaction } = run
  const { objects } = transaction
  if (!after) return {}
  const request = readSetupRequest(objects, start.request)
  const earlier = earlierRuns(run, after, journal.runId)
  const began = earlier.at(-1)?.input
  if (began) run.addContext(BEGAN_FOLDER, putTree(transaction, readTree(objects, began)))
  const seen = { objects, input: start.input, after, request, facts, journal, phases: phasesOf(request.scope) }
  const first = earlier.findLast((each) => each.seen?.facts.frozen)?.seen
  return {
    inherited: inheritedChanges(seen, earlier),
    ...(first && { frozen: first.facts.frozen, wasContractLate: isContractLate(first) }),
  }
}
