import { toTeaError } from '../../../errors.ts'
import { formatJson } from '../../../parse.ts'
import { writeAttemptFile } from '../../../run/attempt-files.ts'
import { type AttemptRecord, failureClassOf } from '../../../run/attempt-record.ts'
import type { OpenRun } from '../../../run/lifecycle.ts'
import { isWithin } from '../../../store/names.ts'
import { walkTree } from '../../../store/tree.ts'
import { treeFiles } from '../../../verify/test-commands/files.ts'
import { takeInventory } from '../../../verify/tests/inventory.ts'
import { isForeignPath } from '../../../verify/tests/test-paths.ts'
import type { Settings } from '../options.ts'
import { Session, type Tools } from './session.ts'
import { isLeftProbe, type Survey, unsupported } from './stack.ts'

/** Plans a set-up with no model, or says which agent it needs. The function it returns makes the one attempt. */
export async function planBuiltin(run: OpenRun, settings: Settings) {
  const { request, previous, configuration } = settings
  if (request.operation === 'edit') throw unsupported('an edit is described in plain language')
  const done = (request.resume && previous.journal?.hooksCompleted) || []
  const hook = Object.keys(request.hooks).find((key) => !done.includes(key))
  if (hook) throw unsupported(`the hook ${hook} is an instruction in plain language`)

  const { objects } = run.transaction
  const { input } = run.start
  const files = treeFiles(objects, input)
  const all = Array.from(walkTree(objects, input), ([path]) => path)
  const isCreate = request.operation === 'create'
  const only = (path: string) => isCreate || request.inputs.some((each) => isWithin(path, each))
  const inventory = await takeInventory({ objects, input, memo: run.memo, testDirs: ['.'], only })
  const probes =
    isCreate && request.resume ? [...inventory.files.keys()].filter((path) => isLeftProbe(files, path)) : []
  const survey: Survey = {
    project: run.project,
    files,
    paths: all.filter((path) => !isForeignPath(path) && !/^(target|build|venv)\//.test(path)),
    text: (path) => new TextDecoder().decode(files.read(path)),
    tests: inventory.tests.filter(({ file }) => !probes.includes(file)),
    wanted: String(configuration.snapshot.modules.tea.test_framework).trim().toLowerCase(),
  }
  const carryOut = isCreate
    ? await (await import('./create.ts')).planCreate(settings, survey, all)
    : (await import('./validate.ts')).planValidate(settings, survey, inventory, all)

  return async ({
    masker,
    onSave,
    onBegun,
  }: Pick<Tools, 'masker' | 'onSave'> & { onBegun(): void }): Promise<string> => {
    const { number, folder: spool } = await run.beginAttempt()
    onBegun()
    const startedMs = performance.now()
    const lines: string[] = []
    const record = (fields: Pick<AttemptRecord, 'status' | 'failureClass' | 'message'>) => {
      const attempt = { attempt: number, elapsedMs: Math.round(performance.now() - startedMs), ...fields }
      writeAttemptFile(run, spool, 'stdout.txt', masker.text(lines.join('')))
      writeAttemptFile(run, spool, 'attempt.json', formatJson(masker.json(attempt)))
    }
    for (const name of ['prompt.txt', 'stderr.txt']) writeAttemptFile(run, spool, name, '')
    record({ status: 'interrupted' })
    try {
      await carryOut(new Session(settings, { masker, onSave, log: (line) => lines.push(`${line}\n`) }))
    } catch (error) {
      record({ status: 'failed', failureClass: failureClassOf(error), message: toTeaError(error).message })
      throw error
    }
    record({ status: 'completed' })
    return spool
  }
}
