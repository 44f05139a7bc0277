import { resolve } from 'node:path'
import type { Diagnostic } from '../envelope.ts'
import { replayFindings } from '../run/replay-findings.ts'
import { shortId } from '../store/link.ts'
import { audit } from '../workflows/audit.ts'
import { auditText } from './audit-text.ts'
import { readKey, TRUST_OPTION } from './sharing-options.ts'
import { storeCommand } from './store-command.ts'
import { watchedHost } from './watched-host.ts'

export default storeCommand({
  usage: '<file>',
  about: [
    'It needs no store, project, agent or network, and runs nothing from the bundle.',
    'It exits 0 if the evidence holds, whatever the verdicts are, and 1 if it does not.',
  ],
  options: TRUST_OPTION,
  examples: ['audit evidence.car --trust ci.key.pub'],
  async run({ flags, positionals: [file = ''], cwd, terminal }) {
    const trust = flags.trust.map((path) => readKey('public', cwd, path))
    const { disk } = watchedHost(terminal)
    const result = await terminal.during('Rehashing and judging again', () =>
      audit(resolve(cwd, file), { trust, disk }),
    )
    const { problems, runs, ...facts } = result
    const diagnostics: Diagnostic[] = [
      ...problems.map(({ code, message, hint }) => ({ code, level: 'error' as const, message, suggestedFix: hint })),
      ...runs
        .filter(({ replay }) => !replay.match)
        .map(({ id, replay }) => ({
          code: 'REPLAY_MISMATCH',
          level: 'error' as const,
          message: `Run ${shortId(id)}: ${replayFindings(replay).join(' ')}`,
        })),
    ]
    if (!facts.originChecked) {
      diagnostics.push({
        code: 'ORIGIN_NOT_CHECKED',
        level: 'warning',
        message: 'The origin was not checked.',
        suggestedFix: 'Pass --trust KEY.',
      })
    }
    return { data: { ...facts, runs }, diagnostics, text: () => auditText(file, result) }
  },
})
