import type { Diagnostic } from '../../envelope.ts'
import type { Run } from '../../store/manifest.ts'
import type { Project } from '../../store/project.ts'
import { asDiagnostic, problemsOf } from '../../verify/change/refusal.ts'
import { parseSpecs } from '../../verify/tavo/generator-spec.ts'
import { withApp } from './app.ts'
import { applyPlan, type ChangeOptions } from './change.ts'

export interface GenerateOptions extends ChangeOptions {
  /** Replaces files that exist. Their old bytes are kept, and `undo` brings them back. */
  force?: boolean | undefined
}

export interface Generated {
  files: { kind: string; target: string; operation: 'create' | 'replace' }[]
  diagnostics: Diagnostic[]
  run: Run | null
}

/** Generates the files of a spec, or of a list of specs, as one recorded change. A failure is returned, not thrown. */
export async function generate(project: Project, spec: unknown, options: GenerateOptions = {}): Promise<Generated> {
  try {
    const specs = parseSpecs(spec).map((each) => (options.force ? { ...each, force: true } : each))
    if (specs.length === 0) return { files: [], diagnostics: [], run: null }
    const operations = [{ id: 'generate', kind: 'generate' as const, spec: specs }]
    const { files, diagnostics, run } = await withApp(project, 'paths', (app) =>
      applyPlan(project, { schemaVersion: 1, operations }, { ...options, app, isDirect: true }),
    )
    return {
      files: files.map(({ generator: kind = '', path, existed }) => {
        return { kind, target: path, operation: existed ? 'replace' : 'create' }
      }),
      diagnostics,
      run,
    }
  } catch (error) {
    const diagnostics = problemsOf(error).map(({ operation: _, ...problem }) => asDiagnostic(problem))
    return { files: [], diagnostics, run: null }
  }
}
