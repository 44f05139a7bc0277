import { createReadStream, existsSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { projectMasker } from '../../run/secrets.ts'
import type { Run } from '../../store/manifest.ts'
import type { Project } from '../../store/project.ts'
import { walkTree } from '../../store/tree.ts'
import { readCase } from '../../verify/framework/judge.ts'
import type { Verification } from '../../verify/framework/verdict.ts'
import { readTestTranscript } from '../../verify/runner-output/read.ts'
import { treeFiles } from '../../verify/test-commands/files.ts'
import { rerunTests } from './rerun.ts'

const INSTALLED = new Map([
  ['package.json', ['node_modules']],
  ['pyproject.toml', ['.venv', 'venv']],
  ['requirements.txt', ['.venv', 'venv']],
  ['composer.json', ['vendor']],
])

/** Runs a set-up's frozen commands in `copy`, which holds the project as it was left, and compares with the record. */
export async function executeAgain(project: Project, run: Run, recorded: Verification[], copy: string) {
  const { objects } = project.store
  const seen = readCase({ ...run, objects })
  if (!seen?.facts.journal) return []
  // Installed packages are never frozen, so the copy borrows those of the project.
  for (const [path] of walkTree(objects, seen.after)) {
    for (const name of INSTALLED.get(basename(path)) ?? []) {
      const [from, to] = [join(project.root, path, '..', name), join(copy, path, '..', name)]
      if (existsSync(from) && !existsSync(to)) symlinkSync(from, to, 'junction')
    }
  }
  const files = treeFiles(objects, seen.after)
  const folder = mkdtempSync(join(tmpdir(), 'tea-replay-output-'))
  try {
    const { timeoutMs } = seen.request.agent
    const plan = { root: copy, env: project.env, files, masker: projectMasker(project), timeoutMs, folder }
    const { commands } = await rerunTests(seen.facts.journal, plan)
    return await Promise.all(
      commands.map(async ({ command, exitCode }, index) => {
        const streams = ['stdout', 'stderr'].map((name) =>
          createReadStream(`${folder}/verification-${index + 1}.${name}.txt`),
        )
        const { verdict, passed, failed } = await readTestTranscript({ command, exitCode, files, streams })
        const old = recorded[index]
        const is = `${verdict} (${passed} passed, ${failed} failed)`
        const was = `${old?.verdict} (${old?.passedTests} passed, ${old?.failedTests} failed)`
        return { command, match: is === was, detail: is === was ? `${is}, as recorded` : `${is}, but it was ${was}` }
      }),
    )
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
