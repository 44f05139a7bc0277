import { userInfo } from 'node:os'
import { TeaError } from '../errors.ts'
import { bestEffort } from '../store/disk-files.ts'
import { runGit } from '../store/git.ts'
import { type Hash, shortId } from '../store/link.ts'
import type { Project } from '../store/project.ts'
import { resolveRev, splitRevPath } from '../store/revs.ts'
import { findRunFile } from '../store/run-files.ts'
import { applyPurge, type PurgePlan, planPurge } from '../store/upkeep/purge.ts'
import { listTombstones } from '../store/upkeep/tombstones.ts'
import type { Outcome } from './outcome.ts'
import { placeText } from './run-ids.ts'
import { storeCommand } from './store-command.ts'
import { dim, formatSize, formatTime, oneLine, plural, yellow } from './text.ts'
import { table } from './text-table.ts'

export default storeCommand({
  usage: '[rev:path...]',
  about: [
    'It lists every run and path that holds the same bytes, asks, and destroys them in every pack, cache and evidence folder.',
    'Run ids stay the same, and the bytes are never stored again. This cannot be undone.',
    "A file's SHA-256 may stand for REV:PATH. `tea grep` finds the other files that quote the same secret.",
  ],
  options: {
    reason: { value: 'text', help: 'Why, for the permanent record (required); do not quote the secret' },
    'dry-run': { help: 'List what holds the bytes, and change nothing' },
    yes: { short: 'y', help: 'Do not ask' },
    list: { help: 'List earlier purges: who, when and why' },
  },
  examples: ['purge latest:input/config/keys.json --reason "A live key was frozen"', 'purge --list'],
  async run({ flags, positionals, openProject, terminal }) {
    if (flags.list && positionals.length === 0) return list(await openProject())
    if (flags.list || positionals.length === 0) {
      throw new TeaError('USAGE', 'Name a file as REV:PATH, or pass only --list.', {
        hint: '`tea ls REV` lists files.',
      })
    }
    const reason = flags.reason?.trim() ?? ''
    const dryRun = flags['dry-run']
    if (!reason && !dryRun) throw new TeaError('USAGE', '--reason is missing.', { hint: 'Say why: --reason "…".' })
    const project = await openProject()
    const { hashes, withheld } = await resolveTargets(project, positionals)
    const plan = await planPurge(project, hashes, withheld)
    if (dryRun) return { data: { dryRun, ...plan }, text: () => [...describe(plan), ...stillHeld(plan)].join('\n') }

    terminal[flags.json ? 'warn' : 'print'](describe(plan).join('\n'))
    if (!flags.yes) await terminal.confirm('Destroy these bytes for good?')
    const result = await applyPurge(project, plan, { who: await whoIs(project), reason })
    const unreached = result.unreached.map((file) => ({
      code: 'PURGE_INCOMPLETE',
      level: 'error' as const,
      file,
      message: `${file} may hold the bytes, and belongs to a command that has not ended. Purge again once it has; if it ran elsewhere and is gone, delete that file.`,
    }))
    const kept = stillHeld(plan).map((message) => ({ code: 'STILL_IN_PROJECT', level: 'warning' as const, message }))
    const summary = `Purged ${plural(hashes.length, 'file')} from ${plural(plan.runs.length, 'run')}, and removed ${plural(result.removed.length, 'other copy', 'other copies')}.`
    return {
      data: { dryRun, ...plan, ...result },
      diagnostics: [...unreached, ...kept],
      text: () => [summary, ...[...unreached, ...kept].map(({ message }) => yellow(message))].join('\n'),
    }
  },
})

async function resolveTargets(project: Project, texts: string[]): Promise<{ hashes: Hash[]; withheld: string[] }> {
  const { objects } = project.store
  const hashes: Hash[] = []
  const withheld: string[] = []
  for (const text of texts) {
    if (/^[0-9a-f]{64}$/i.test(text)) {
      hashes.push(text.toLowerCase())
      continue
    }
    const { rev, path } = splitRevPath(text)
    const run = await resolveRev(project, rev)
    const entry = path === '' ? undefined : findRunFile(objects, run, path)
    if (!entry || entry.kind === 'directory') {
      throw new TeaError('NOT_PURGEABLE', `${text} is ${entry ? 'a folder' : 'a whole run'}, not a file.`, {
        hint: 'Name each file as REV:PATH. `tea forget` drops whole runs.',
      })
    }
    if (entry.link) hashes.push(entry.link.hash)
    else
      withheld.push(
        path
          .split('/')
          .filter((name) => name !== '' && name !== '.')
          .slice(1)
          .join('/'),
      )
  }
  return { hashes: [...new Set(hashes)], withheld }
}

function describe({ objects, copies, withheld }: PurgePlan): string[] {
  return [
    ...objects.flatMap(({ object, sizeBytes, isPurged, places }) => {
      const state = isPurged ? 'already purged' : sizeBytes === null ? 'not in this store' : formatSize(sizeBytes)
      return [`${object} (${state})`, ...places.map((place) => `  ${placeText(place)}`)]
    }),
    ...withheld.map((path) => `${oneLine(path)} was withheld, so no pack holds it`),
    ...(copies.length > 0 ? ['Other copies:', ...copies.map((path) => `  ${oneLine(path)}`)] : []),
  ]
}

function stillHeld({ projectFiles }: PurgePlan): string[] {
  return projectFiles.map(
    (path) => `The project file ${oneLine(path)} still holds these bytes; a purge leaves your files alone.`,
  )
}

function list({ store }: Project): Outcome {
  const tombstones = listTombstones(store.state)
  const rows = tombstones.map(({ object, time, who, reason }) => [
    shortId(object),
    dim(time && formatTime(time)),
    who,
    reason,
  ])
  return { data: { tombstones }, text: () => table(rows) || 'Nothing has been purged.' }
}

/** Git's idea of the user, or else the login name. */
async function whoIs(project: Project): Promise<string> {
  const identity = project.repository && (await runGit(project, ['var', 'GIT_AUTHOR_IDENT']))
  return /^.*>/.exec(identity?.stdout.toString() ?? '')?.[0] ?? bestEffort(() => userInfo().username) ?? 'unknown'
}
