import type { Run, RunKind } from '../store/manifest.ts'
import type { Project } from '../store/project.ts'

/** What `show`, `diff`, `status` and `replay` say about one kind of run. Each is the default export of `views/<kind>.ts`. */
export interface RunView {
  /** The text under the run's heading. It is only asked of a run that was judged. */
  show(project: Project, run: Run): string | Promise<string>
  /** What leads a diff of two judged runs of this kind. `data` is merged into the command's. */
  compare?(project: Project, before: Run, after: Run): Comparison | Promise<Comparison>
  /** Why each published verdict no longer describes the files: one list of reasons for each run, empty if it still does. */
  staleness?(project: Project, runs: Run[]): Promise<string[][]>
  /** The command line that makes a stale verdict again. `projectRoot` is empty if the user is in the project's root. */
  rerun?(project: Project, run: Run, projectRoot: string): string
  /** For `replay --execute`: the frozen commands, and a way to run them again in a scratch copy of the project. */
  execution?(project: Project, run: Run): Execution | Promise<Execution>
}

export interface Comparison {
  data: Record<string, unknown>
  text: string
}

export interface Execution {
  commands: string[]
  /** `folder` holds the project as the run left it. */
  run(folder: string): Promise<{ command: string; match: boolean; detail: string }[]>
}

export async function loadView(kind: RunKind): Promise<RunView> {
  const module: { default: RunView } = await import(`./views/${kind}.ts`)
  return module.default
}
