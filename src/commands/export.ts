import { resolve } from 'node:path'
import { TeaError } from '../errors.ts'
import { shortId } from '../store/link.ts'
import type { SourceCount } from '../store/outbound/closure.ts'
import { isRevoked } from '../store/publication.ts'
import { resolveRev } from '../store/revs.ts'
import { ALLOW_OPTION, noteOutput, outputPath } from './sharing-options.ts'
import { storeCommand } from './store-command.ts'
import { cyan, formatSize, oneLine, plural } from './text.ts'

export default storeCommand({
  usage: '<rev...>',
  about: [
    'A bundle holds all that is needed to replay those runs, the frozen project included.',
    'Withheld and purged bytes never leave, and a likely credential stops the export.',
  ],
  options: {
    output: { short: 'o', value: 'file', help: 'Write a bundle (CARv1)' },
    git: { value: 'dir', help: 'Write commits on the branch tea-store of a new or existing repository' },
    ...ALLOW_OPTION,
  },
  examples: ['export latest -o evidence.car', 'export latest~1 latest --git ../evidence.git'],
  async run({ flags, positionals, openProject, cwd, terminal }) {
    if (!flags.output === !flags.git)
      throw new TeaError('USAGE', 'Say where the runs go.', { hint: 'Pass either -o FILE or --git DIR.' })
    const project = await openProject()
    const runs = await Promise.all(positionals.map((rev) => resolveRev(project, rev)))
    const options = {
      allow: flags.allow,
      onProgress: (count: number) => terminal.progress(() => `Exporting: ${plural(count, 'object')}`),
    }

    for (const { id } of runs.filter((run) => isRevoked(project, run.id)))
      terminal.warn(`Run ${shortId(id)} was revoked by a rollback. Whoever gets it is not told so.`)

    if (flags.git) {
      const { EVIDENCE_BRANCH, exportToGit } = await import('../store/git-export/commits.ts')
      const folder = resolve(cwd, flags.git)
      const { commits, source } = await exportToGit(project, runs, folder, options)
      if (folder !== project.root) await noteOutput(project, folder)
      const lines = [
        `Wrote ${plural(commits.filter(({ isNew }) => isNew).length, 'new commit')} to the branch ${EVIDENCE_BRANCH} of ${oneLine(flags.git)}`,
        ...commits.map(({ run, commit }) => `  run ${cyan(shortId(run))} is commit ${shortId(commit)}`),
        sourceLine(source),
      ]
      return {
        data: { runs: commits.map(({ run }) => run), commits, branch: EVIDENCE_BRANCH, source },
        text: () => lines.join('\n'),
      }
    }

    const { exportBundle } = await import('../store/bundle/write.ts')
    const path = outputPath(project, cwd, flags.output ?? '', (head) =>
      head.subarray(0, 16).includes('\xa2\x65roots', 0, 'latin1'),
    )
    const exported = await exportBundle(project, runs, path, options)
    await noteOutput(project, path)
    const { usedRuns, attestations, purged } = exported
    const lines = [
      `Wrote ${plural(exported.runs.length, 'run')} to ${oneLine(flags.output ?? '')} (${formatSize(exported.sizeBytes)})`,
      usedRuns.length > 0 && `With ${plural(usedRuns.length, 'other run')} that a verdict rests on.`,
      sourceLine(exported.source),
      attestations > 0
        ? `It carries ${plural(attestations, 'signature')}.`
        : 'It is not signed; `tea attest` signs a run.',
      purged > 0 && `${plural(purged, 'purged file')} left out: an audit will say that it cannot check that.`,
    ]
    return { data: { ...exported, file: path }, text: () => lines.filter(Boolean).join('\n') }
  },
})

function sourceLine({ fileCount, sizeBytes }: SourceCount): string {
  return `Project source inside: ${plural(fileCount, 'file')}, ${formatSize(sizeBytes)}.`
}
