import { dirname, join } from 'node:path'
import { stringify } from 'yaml'
import type { Masker } from '../../../run/masker.ts'
import { createFile, makeFolders, randomName, replaceFile } from '../../../store/disk-files.ts'
import { assertChangeable } from '../../../store/project-paths.ts'
import { parseFrontmatter } from '../../../verify/framework/frontmatter.ts'
import { type Phase, phasesOf } from '../../../verify/framework/request.ts'
import { archiveJournal } from '../archive.ts'
import type { Settings } from '../options.ts'

export interface Tools {
  masker: Masker
  /** Says what was done, for the attempt's `stdout.txt`. */
  log(line: string): void
  onSave(): void
}

export function withFrontmatter(fields: unknown, body: string): Buffer {
  return Buffer.from(`---\n${stringify(fields, { lineWidth: 0, aliasDuplicateObjects: false })}---\n${body}`)
}

/** How `builtin` writes to the project. It keeps the same journal as any agent. */
export class Session {
  readonly settings: Settings
  readonly tools: Tools
  readonly #fields: Record<string, unknown>
  readonly #body: string

  constructor(settings: Settings, tools: Tools) {
    this.settings = settings
    this.tools = tools
    const { place, previous, request } = settings
    const resumed = request.resume && previous.bytes ? parseFrontmatter(previous.bytes, place.journal) : undefined
    if (!resumed && previous.bytes) archiveJournal(place, previous.bytes)
    this.#body = resumed?.body ?? '\n# Test set-up\n\nWritten by `tea framework --agent builtin`.\n'
    this.#fields = resumed?.fields ?? {
      run_id: `setup-${randomName()}`,
      workflowStatus: 'in-progress',
      setup_scope: request.scope,
      setup_operation: request.operation,
      phase_status: this.byPhase(() => 'pending'),
      hooks_started: [],
      hooks_completed: [],
      hook_instructions: {},
    }
  }

  get runId(): string {
    return String(this.#fields.run_id)
  }

  byPhase<T>(value: (phase: Phase) => T): Partial<Record<Phase, T>> {
    return Object.fromEntries(phasesOf(this.settings.request.scope).map((phase) => [phase, value(phase)]))
  }

  save(fields: Record<string, unknown>): void {
    const { project, journal } = this.settings.place
    Object.assign(this.#fields, fields, { lastSaved: project.store.host.now().toISOString() })
    this.write(journal, withFrontmatter(this.#fields, this.#body), { isOwn: true })
    this.tools.onSave()
  }

  complete(): void {
    this.save({ phase_status: this.byPhase(() => 'completed'), workflowStatus: 'completed' })
  }

  /** Fails rather than replace a file, unless that file is this set-up's own. */
  write(path: string, content: string | Buffer, { isOwn = false } = {}): void {
    const { project } = this.settings.place
    const { disk } = project.store.host
    assertChangeable(project, path)
    const absolute = join(project.root, path)
    makeFolders(disk, dirname(absolute))
    const write = isOwn ? replaceFile : createFile
    write(disk, absolute, [Buffer.from(content)], { sync: true })
  }
}
