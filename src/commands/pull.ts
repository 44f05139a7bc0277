import type { Diagnostic } from '../envelope.ts'
import { hasCode, TeaError } from '../errors.ts'
import { recoverBeforeWriting } from '../run/recovery.ts'
import { type Hash, shortId } from '../store/link.ts'
import type { Project } from '../store/project.ts'
import { type Pulled, pull } from '../store/remote/pull.ts'
import type { PurgeNotice } from '../store/upkeep/tombstones.ts'
import { tuneForFrames } from './engine-tuning.ts'
import {
  conflictDiagnostic,
  emptyScopeNote,
  moveLine,
  note,
  purgeLine,
  REMOTE_OPTIONS,
  remoteOf,
  SCOPE_OPTIONS,
  scopesOf,
  transferText,
} from './remote-options.ts'
import { storeCommand } from './store-command.ts'
import type { Terminal } from './terminal.ts'
import { indent, oneLine, plural } from './text.ts'

export default storeCommand({
  usage: '<url>',
  about: [
    'Histories merge by union, and verdicts here may rest on the pulled runs, so pull only from a remote you trust.',
    'It publishes nothing. It tells you of purges, and deletes nothing unless you agree.',
  ],
  options: {
    ...SCOPE_OPTIONS,
    ...REMOTE_OPTIONS,
    repair: { help: 'Run `fsck --repair` first, and also fetch what damaged runs still lack' },
    yes: { short: 'y', help: 'Agree to destroy here what was purged on the remote' },
  },
  examples: ['pull s3://team-evidence/app', 'pull s3://team-evidence/app --scope epic-4'],
  async run({ flags, positionals: [url = ''], openProject, cwd, terminal }) {
    const scopes = scopesOf(flags)
    if (scopes.latest && flags.scope.length === 0)
      throw new TeaError('USAGE', '--latest needs a scope.', { hint: 'Add --scope KEY.' })
    tuneForFrames()
    const project = await openProject({ writes: true })
    await recoverBeforeWriting(project)
    const damaged = flags.repair ? await stillDamaged(project) : []
    const pulled = await pull(project, { ...remoteOf(url, cwd, flags), ...scopes, damaged })
    const left = damaged.length > 0 ? await stillDamaged(project) : []
    const mended = damaged.filter((id) => !left.includes(id))
    const purged = await agreedPurges(project, pulled.pendingPurges, flags.yes ? undefined : terminal)
    const pendingPurges = pulled.pendingPurges.filter((notice) => !purged.includes(notice))
    const diagnostics = [...diagnosticsOf({ ...pulled, pendingPurges }), ...left.map(damagedDiagnostic)]
    const lead = `Pulled ${plural(pulled.runs.length, 'run')} from ${url}`
    const lines = [
      ...pulled.followed.map(({ name, local, remote }) => moveLine(name, local, remote)),
      ...mended.map((id) => `mended: run ${shortId(id)}`),
      ...purged.map((notice) => `destroyed: ${purgeLine(notice)}`),
      ...pulled.keptOut.map((notice) => `kept out: ${purgeLine(notice)}`),
    ]
    return {
      data: { ...pulled, pendingPurges, purged, mended },
      diagnostics,
      text: () => transferText(lead, pulled.traffic, lines, diagnostics),
    }
  },
})

async function stillDamaged(project: Project): Promise<Hash[]> {
  const { repair } = await import('../store/upkeep/repair.ts')
  return (await repair(project)).check.damagedRuns
}

function damagedDiagnostic(id: Hash): Diagnostic {
  const message = `Run ${shortId(id)} is still damaged: the remote does not have it.`
  return { code: 'STORE_DAMAGED', level: 'error', message, suggestedFix: 'Run `tea fsck` to see what it lacks.' }
}

function diagnosticsOf(pulled: Pulled): Diagnostic[] {
  const empty = note('REMOTE_EMPTY', 'Nothing has been pushed there yet.', 'Check the address if you expected runs.')
  const scattered = note(
    'REMOTE_SCATTERED',
    'The files of these runs lay in many small packs.',
    '`tea repack`, with the same address and scopes, shortens this pull for the next machine.',
  )
  return [
    ...pulled.conflicts.map(conflictDiagnostic),
    ...(pulled.isEmpty ? [empty] : pulled.emptyScopes.map(emptyScopeNote)),
    ...(pulled.isScattered ? [scattered] : []),
    ...pulled.behind.map(({ name, remote, local }) =>
      note(
        'PUBLISHED_ELSEWHERE',
        `${name} is run ${shortId(remote ?? '')} on the remote, and ${local ? `run ${shortId(local)}` : 'nothing'} here.`,
        `\`tea publish ${shortId(remote ?? '')}\` writes its reports here.`,
      ),
    ),
    ...pulled.pendingPurges.map((notice) =>
      note(
        'PURGE_PENDING',
        `${purgeLine(notice)}. This store still has those bytes.`,
        'Pull again with --yes to destroy them.',
      ),
    ),
  ]
}

async function agreedPurges(
  project: Project,
  notices: PurgeNotice[],
  ask: Terminal | undefined,
): Promise<PurgeNotice[]> {
  if (notices.length === 0 || (ask && !ask.stdin.isTTY)) return []
  const { applyPurge, planPurge } = await import('../store/upkeep/purge.ts')
  const agreed: PurgeNotice[] = []
  for (const notice of notices) {
    const plan = await planPurge(project, [notice.object])
    const places = plan.objects
      .flatMap((each) => each.places)
      .map(({ run, path }) => oneLine(run ? `${shortId(run)}:${path}` : path))
    try {
      ask?.warn(`${purgeLine(notice)}\n${indent(places.slice(0, 20).join('\n'))}`)
      await ask?.confirm('Destroy those bytes here too?')
    } catch (error) {
      if (hasCode(error, 'NOT_CONFIRMED')) continue
      throw error
    }
    await applyPurge(project, plan, notice)
    agreed.push(notice)
  }
  return agreed
}
