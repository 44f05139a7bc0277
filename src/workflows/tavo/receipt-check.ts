import { isDeepStrictEqual } from 'node:util'
import * as v from 'valibot'
import type { Diagnostic } from '../../envelope.ts'
import { parseJson } from '../../parse.ts'
import { isFile } from '../../store/disk.ts'
import { readChunks, unless } from '../../store/disk-files.ts'
import { streamContent } from '../../store/file-state.ts'
import { type Hash, shortId } from '../../store/link.ts'
import { type Origin, type Run, readRun } from '../../store/manifest.ts'
import { hashChunks } from '../../store/objects.ts'
import type { Project } from '../../store/project.ts'
import { storedRef } from '../../store/ref-names.ts'
import { undoSteps } from '../../store/undo.ts'
import { normalise } from '../../verify/change/paths.ts'
import { MAX_RECEIPT_BYTES, type Receipt, readCommittedReceipt, WITHHELD_HASH } from '../../verify/change/receipt.ts'
import { asDiagnostic, problemsOf, Refusal } from '../../verify/change/refusal.ts'
import { readChangeRequest } from '../../verify/change/request.ts'
import { readProjectInput, resolveInside } from './input.ts'

export interface ReceiptCheck {
  files: string[]
  /** One for each file that is not as the receipt says. */
  diagnostics: Diagnostic[]
  /** Whether the store recorded exactly this receipt. If not, only its hashes were checked. */
  record: { recorded: boolean; run: Hash | null; origin: Origin | null }
}

/** Compares the files with the saved output of a change. It refuses a receipt that is malformed or not committed. */
export async function checkReceipt(project: Project, file: string): Promise<ReceiptCheck> {
  let receipt: Receipt
  try {
    const hint = 'Save the receipt inside the project, and name it by a relative path.'
    receipt = readCommittedReceipt(await readProjectInput(project.root, file, MAX_RECEIPT_BYTES, hint), file)
  } catch (error) {
    throw new Refusal(problemsOf(error, 'verify-receipt-invalid'))
  }
  const diagnostics = Object.entries(receipt.fileHashes).flatMap(([name, expected]) => {
    const actual = stateOf(project, name)
    if (actual === expected) return []
    const isHash = (state: string | null) => state !== null && !state.includes(' ')
    const describe = (state: string | null) => (isHash(state) ? `SHA-256 ${state}` : (state ?? 'no file'))
    return asDiagnostic({
      code: 'verify-receipt-drift',
      message: `${name} has changed since the receipt: expected ${describe(expected)}, found ${describe(actual)}.`,
      suggestedFix: 'Look at what changed it, and verify the receipt of the latest change.',
      file: name,
      expectedSha256: expected,
      actualSha256: isHash(actual) ? actual : null,
    })
  })
  return { files: Object.keys(receipt.fileHashes), diagnostics, record: findRecord(project, receipt) }
}

/** A file's hash, null if nothing is there, or words for anything else. */
function stateOf({ root, store: { host } }: Project, file: string): string | null {
  const path = `${root}/${normalise(file)}`
  if (unless(['DANGLING_LINK', 'ELOOP'], () => resolveInside(root, file)) === undefined) return 'a link that leads away'
  const stat = host.disk.lstat(path)
  if (!stat) return null
  return isFile(stat) ? hashChunks(readChunks(host.disk, path)).link.hash : 'a folder, a link or a special file'
}

function findRecord(project: Project, receipt: Receipt): ReceiptCheck['record'] {
  const { state, objects } = project.store
  for (const { kind, outcome, origin, run: link } of state.history()) {
    if (kind !== 'change' || outcome !== 'committed') continue
    const run = readRun(objects, link.hash)
    if (!run.verdict || objects.isPurged(run.verdict.hash)) continue
    const stored = parseJson(v.unknown(), objects.read(run.verdict), 'verdict.json') as Receipt
    if (stored.verificationCommand !== receipt.verificationCommand) continue
    const hashes = Object.entries(stored.fileHashes).map(([file, hash]) => {
      return [file, hash === WITHHELD_HASH ? withheldHash(project, run, file) : hash]
    })
    // Anyone can put a run into a bundle. One from this project's sandbox is imported too, but it can be undone.
    if (origin === 'imported' && !undoStepOf(project, run)) continue
    if (isDeepStrictEqual({ ...stored, fileHashes: Object.fromEntries(hashes) }, receipt)) {
      return { recorded: true, run: run.id, origin }
    }
  }
  return { recorded: false, run: null, origin: null }
}

/** A credential file's hash is in no run. It is worked out from the vault, for as long as the change can be undone. */
function withheldHash(project: Project, run: Run, file: string): Hash | undefined {
  const { objects } = project.store
  if (objects.isPurged(run.request.hash)) return undefined
  const path = readChangeRequest(objects, run.request).targets.find((target) => target.file === file)?.path
  const after = undoStepOf(project, run)?.files.find((each) => each.path === path)?.after
  return after ? unless(['ENOENT'], () => hashChunks(streamContent(project, objects, after)).link.hash) : undefined
}

function undoStepOf({ store: { state, objects }, scopes }: Project, run: Run) {
  for (const step of undoSteps(objects, state.refs.get(storedRef(scopes, 'undo')))) {
    if (step.verb === 'change' && step.subject === shortId(run.id)) return step
  }
  return undefined
}
