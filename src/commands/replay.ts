import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { TeaError } from '../errors.ts'
import { replayFindings } from '../run/replay-findings.ts'
import { shortId } from '../store/link.ts'
import type { Run } from '../store/manifest.ts'
import type { Project } from '../store/project.ts'
import { restoreTree } from '../store/restore.ts'
import { resolveRev } from '../store/revs.ts'
import { replay } from '../workflows/replay.ts'
import { loadView } from './run-view.ts'
import { storeCommand } from './store-command.ts'
import type { Terminal } from './terminal.ts'
import { cyan, green, indent, oneLine, red, verdictWord } from './text.ts'

export default storeCommand({
  usage: '[rev]',
  about: ['It rehashes everything the run links, and needs no project, agent or network. It exits 1 on any mismatch.'],
  options: {
    execute: { help: 'Also run the frozen commands again, in a scratch copy' },
    yes: { short: 'y', help: 'Do not ask before running them' },
  },
  examples: ['replay latest', 'replay v1.0 --store /mnt/evidence/tea-store'],
  async run({ flags, positionals: [rev = 'latest'], openProject, terminal }) {
    const project = await openProject()
    const run = await resolveRev(project, rev)
    const result = await terminal.during('Rehashing and judging again', () => replay(project.store.objects, run))
    const executed =
      flags.execute && result.match ? await execute(project, run, flags.yes ? undefined : terminal) : undefined
    const failures = executed?.filter((each) => !each.match).map(({ command, detail }) => `${command}: ${detail}`) ?? []
    const findings = [...replayFindings(result), ...failures]
    const match = result.match && failures.length === 0
    const word = verdictWord(run.outcome ?? run.status)
    const passed =
      run.rules === null
        ? 'its evidence is intact; it reached no verdict'
        : `${word}, derived again from stored objects`
    return {
      data: { run: run.id, ...result, match, executed },
      diagnostics: findings.map((message) => ({ code: 'REPLAY_MISMATCH', level: 'error', message })),
      text: () =>
        [
          `${cyan(shortId(run.id))} ${match ? `${green('matches')}: ${passed}` : `${red('does not match')} its recorded ${word}`}`,
          ...findings.map((line) => indent(oneLine(line))),
          ...(executed ?? [])
            .filter((each) => each.match)
            .map(({ command, detail }) => indent(oneLine(`${command}: ${detail}`))),
        ].join('\n'),
    }
  },
})

async function execute(project: Project, run: Run, ask: Terminal | undefined) {
  const execution = run.rules === null ? undefined : await (await loadView(run.kind)).execution?.(project, run)
  if (!execution?.commands.length) {
    throw new TeaError('NOTHING_TO_EXECUTE', `This ${run.kind} run froze no commands.`, {
      hint: 'Leave out --execute.',
    })
  }
  const origin = project.store.state.summaryOf(run.id)?.origin
  ask?.warn(`Run ${shortId(run.id)} (${origin}) froze:\n${indent(execution.commands.map(oneLine).join('\n'))}`)
  await ask?.confirm('Run these commands, with your permissions?')
  const folder = mkdtempSync(join(tmpdir(), 'tea-replay-'))
  try {
    await restoreTree(project.store.host.disk, project.store.objects, run.after ?? run.input, folder)
    return await execution.run(folder)
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
