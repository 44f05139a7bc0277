import { stripVTControlCharacters } from 'node:util'
import type { Project } from '../../store/project.ts'
import { type Finding, finding } from '../../verify/tavo/diagnostic.ts'
import type { App } from './app.ts'
import { findInstalled } from './packages.ts'

const TIMEOUT_MS = 600_000
const MAX_QUOTED_BYTES = 4000

export function hasTypecheck(app: App): boolean {
  return typeof app.packageIfValid()?.scripts.typecheck === 'string'
}

/** Runs the project's `typecheck` script, if it has one. Its output goes into the diagnostic, never to our stdout. */
export async function typecheck(app: App, openProject: () => Promise<Project>): Promise<Finding[]> {
  if (!hasTypecheck(app)) return []
  const manager = app.packageManager()
  if (!findInstalled(app.root, 'typescript') && !findInstalled(app.root, '.bin/tsc')) {
    const suggestedFix = `Run \`${manager} install\`.`
    return [
      finding('typecheck-skipped', 'The typecheck script was not run: TypeScript is not installed.', { suggestedFix }),
    ]
  }
  const [{ supervise, shellArgv }, { projectMasker }] = await Promise.all([
    import('../../run/supervisor.ts'),
    import('../../run/secrets.ts'),
  ])
  const command = `${manager} run typecheck`
  let output = Buffer.alloc(0)
  const { exitCode, timedOut, signal, spawnError } = await supervise({
    argv: shellArgv(command, app.env),
    cwd: app.root,
    env: app.env,
    masker: projectMasker(await openProject()),
    timeoutMs: TIMEOUT_MS,
    onOutput(_, chunk) {
      if (output.length < MAX_QUOTED_BYTES) output = Buffer.concat([output, chunk])
    },
  })
  if (exitCode === 0 && !timedOut) return []
  const ending = timedOut
    ? `ran for over ${TIMEOUT_MS / 60_000} minutes`
    : `failed (${spawnError?.message ?? signal ?? `exit ${exitCode}`})`
  const quoted = stripVTControlCharacters(output.toString('utf8', 0, MAX_QUOTED_BYTES)).trim()
  const message = `\`${command}\` ${ending}.\n${quoted}${output.length > MAX_QUOTED_BYTES ? '\n…' : ''}`.trim()
  return [{ ...finding('typecheck-failed', message), commands: [command] }]
}
