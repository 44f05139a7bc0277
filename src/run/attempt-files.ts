import { TeaError, toTeaError } from '../errors.ts'
import { formatJson } from '../parse.ts'
import { replaceFile } from '../store/disk-files.ts'
import { sha256 } from '../store/link.ts'
import type { Run } from '../store/manifest.ts'
import { type AttemptRecord, failureClassOf } from './attempt-record.ts'
import type { OpenRun } from './lifecycle.ts'
import type { Masker } from './masker.ts'

/** Writes or replaces a file of an attempt, in one step and durably. The text must already be masked. */
export function writeAttemptFile(run: OpenRun, spool: string, name: string, text: string): void {
  replaceFile(run.project.store.host.disk, `${spool}/${name}`, [Buffer.from(text)], { permissions: 0o600, sync: true })
}

/** Keeps a prompt as an attempt that was never made. Returns it as an agent would get it: masked. */
export async function recordPromptOnly(run: OpenRun, masker: Masker, prompt: string): Promise<string> {
  const { number, folder } = await run.beginAttempt()
  const masked = masker.text(prompt)
  const record: AttemptRecord = { attempt: number, elapsedMs: 0, status: 'prompt-only', promptSha256: sha256(masked) }
  const files = { 'prompt.txt': masked, 'stdout.txt': '', 'stderr.txt': '', 'attempt.json': formatJson(record) }
  for (const [name, text] of Object.entries(files)) writeAttemptFile(run, folder, name, text)
  return masked
}

/** Seals a run that `error` ended, as interrupted if that is what it was, with the reason masked. */
export function sealFailure(run: OpenRun, error: unknown, masker: Masker): Promise<Run> {
  const { code, message, hint } = toTeaError(error)
  const status = failureClassOf(error) === 'interrupted' ? 'interrupted' : 'failed'
  return run.fail(new TeaError(code, masker.text(message), { hint }), status)
}
