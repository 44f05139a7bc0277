import { withRun } from '../run/lifecycle.ts'
import { type Frozen, freezeProject } from '../store/freeze.ts'
import type { Run } from '../store/manifest.ts'
import type { Project } from '../store/project.ts'
import judge from './judges/snapshot.ts'

export interface SnapshotOptions {
  message?: string | undefined
  onProgress?: (fileCount: number) => void
}

/** Freezes the project as a run. */
export function snapshot(project: Project, options: SnapshotOptions = {}): Promise<Frozen & { run: Run }> {
  return withRun(
    project,
    async (transaction) => {
      const frozen = await freezeProject(project, transaction, { onProgress: options.onProgress })
      return {
        kind: 'snapshot',
        key: 'project',
        request: { message: options.message ?? '' },
        input: frozen.tree,
        frozen,
      }
    },
    async (run, { frozen }) => ({ ...frozen, run: await run.seal((await run.judge(judge)).ending) }),
  )
}
