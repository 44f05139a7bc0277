import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { isAbsolute, join } from 'node:path'
import type { Run } from '../../store/manifest.ts'
import { openProject, type Project } from '../../store/project.ts'
import { resolveInProject } from '../../store/project-paths.ts'
import { MASK } from '../../store/secret-shapes.ts'
import { changedTests } from '../../verify/junit/changes.ts'
import { readResults, readTestRunRequest, readTestRunVerdict } from '../../verify/junit/recorded.ts'
import { quote } from '../../verify/test-commands/call.ts'
import type { RunView } from '../run-view.ts'
import { describeTests } from '../test-run-text.ts'
import { oneLine, verdictWord } from '../text.ts'
import { table } from '../text-table.ts'

export default {
  show(project, run) {
    const { objects } = project.store
    const { argv, folder } = readTestRunRequest(project.store.objects, run)
    const verdict = readTestRunVerdict(objects, run)
    const ending = verdict.exitCode === null ? 'did not finish' : `exited ${verdict.exitCode}`
    const command = oneLine(`$ ${quote(argv)}  (${ending}${folder ? `, in ${folder}` : ''})`)
    return `${command}\n${describeTests(verdict, readResults(objects, run))}`
  },

  compare({ store: { objects } }, before, after) {
    const tests = changedTests(readResults(objects, before), readResults(objects, after))
    const rows = tests.map((test) => [
      verdictWord(test.before ?? 'absent'),
      '->',
      verdictWord(test.after ?? 'absent'),
      test.name,
    ])
    return { data: { tests }, text: table(rows) }
  },

  execution(project, run) {
    const command = quote(readTestRunRequest(project.store.objects, run).argv)
    return { commands: [command], run: async (folder) => [{ command, ...(await runAgain(project, run, folder)) }] }
  },
} satisfies RunView

/** Records the command again in the copy, with a store that is then thrown away, and compares the two verdicts. */
async function runAgain(project: Project, run: Run, copy: string): Promise<{ match: boolean; detail: string }> {
  const { argv, folder, junit, timeoutMs } = readTestRunRequest(project.store.objects, run)
  if (argv.some((word) => word.includes(MASK))) return { match: false, detail: 'it held a secret, which was not kept' }
  if (junit.some(isAbsolute)) return { match: false, detail: 'it writes its report outside the project' }
  const store = mkdtempSync(join(tmpdir(), 'tea-replay-store-'))
  const scratch = await openProject({ cwd: copy, projectRoot: copy, env: project.env, store, writes: true })
  try {
    const inCopy = (path: string) => join(scratch.root, resolveInProject(scratch, path))
    mkdirSync(inCopy(folder), { recursive: true })
    const { runTests } = await import('../../workflows/test-run.ts')
    const again = await runTests(scratch, { argv, folder, junit: junit.map(inCopy), timeoutMs: timeoutMs ?? undefined })
    const [was, is] = [readTestRunVerdict(project.store.objects, run), again.verdict].map(
      ({ verdict, exitCode, passed, failed }) => `${verdict} (exit ${exitCode}, ${passed} passed, ${failed} failed)`,
    )
    if (was !== is) return { match: false, detail: `${is}, but it was ${was}` }
    const [changed] = changedTests(readResults(project.store.objects, run), again.results)
    if (!changed) return { match: true, detail: `${is}, as recorded` }
    return {
      match: false,
      detail: `${changed.name} is ${changed.after ?? 'absent'}, but was ${changed.before ?? 'absent'}`,
    }
  } finally {
    scratch.store.close()
    rmSync(store, { recursive: true, force: true })
  }
}
