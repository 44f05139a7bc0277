import type { Diagnostic } from '../envelope.ts'
import { shortId } from '../store/link.ts'
import type { RemoteOptions, Traffic } from '../store/remote/backend.ts'
import type { SharedRef } from '../store/remote/shared-refs.ts'
import type { PurgeNotice } from '../store/upkeep/tombstones.ts'
import { parseCount } from './arguments.ts'
import { dim, formatSize, formatTime, oneLine, plural, red, yellow } from './text.ts'

export const REMOTE_OPTIONS = {
  endpoint: {
    value: 'url',
    help: 'An S3-compatible service; by default AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL, or AWS',
  },
  'accept-rewrite': { help: "Go on although the remote's history is not the one seen before" },
} as const

export const SCOPE_OPTIONS = {
  scope: {
    value: 'key',
    repeats: true,
    help: 'Only the latest and published runs of this scope, with all they rest on',
  },
  latest: { short: 'n', value: 'n', help: 'How many runs of each --scope; by default 5' },
} as const

export function remoteOf(
  url: string,
  cwd: string,
  flags: { endpoint: string | undefined; 'accept-rewrite': boolean },
): RemoteOptions {
  return { url, cwd, endpoint: flags.endpoint, acceptRewrite: flags['accept-rewrite'] }
}

export function scopesOf({ scope, latest }: { scope: string[]; latest: string | undefined }) {
  return { scopes: scope, latest: latest === undefined ? undefined : parseCount('--latest', latest, 1) }
}

export function note(code: string, message: string, suggestedFix: string): Diagnostic {
  return { code, level: 'warning', message, suggestedFix }
}

export function emptyScopeNote(scope: string): Diagnostic {
  return note('SCOPE_EMPTY', `The remote has no run of ${scope}.`, 'A scope is a key from `tea log`.')
}

export function conflictDiagnostic({ name, local, remote }: SharedRef): Diagnostic {
  const side = (id: string | null) => (id ? `run ${shortId(id)}` : 'nothing')
  const tag = name.slice('tags/'.length)
  const take = name.startsWith('tags/')
    ? remote
      ? `tea tag -f ${tag} ${shortId(remote)}`
      : `tea tag -d ${tag}`
    : remote
      ? `tea publish ${shortId(remote)}`
      : 'tea undo'
  return {
    code: 'REF_CONFLICT',
    level: 'error',
    message: `${name} is ${side(local)} here and ${side(remote)} on the remote; both stay as they are.`,
    suggestedFix: `Take the remote's with \`tea pull\` and \`${take}\`, or keep yours with \`tea push --replace\`.`,
  }
}

export function moveLine(name: string, from: string | null, to: string | null): string {
  if (name.startsWith('revoked/')) return `run ${shortId(to ?? from ?? '')} is ${to ? '' : 'no longer '}revoked`
  return `${name} ${to ? `→ ${shortId(to)}` : 'removed'}${from ? ` (was ${shortId(from)})` : ''}`
}

export function purgeLine({ object, who, time, reason }: PurgeNotice): string {
  return oneLine(`${shortId(object)} was purged by ${who} at ${formatTime(time)}: ${reason}`)
}

export function transferText(lead: string, traffic: Traffic, lines: string[], diagnostics: Diagnostic[]): string {
  const cost = `(${plural(traffic.requests, 'request')}, ${formatSize(traffic.sentBytes)} sent, ${formatSize(traffic.receivedBytes)} received)`
  const findings = diagnostics.map(({ level, message, suggestedFix }) => {
    const label = level === 'error' ? red('Conflict:') : yellow('Note:')
    return `${label} ${oneLine(message)}${suggestedFix ? `\n  ${suggestedFix}` : ''}`
  })
  return [`${oneLine(lead)} ${dim(cost)}`, ...lines.map((line) => `  ${oneLine(line)}`), ...findings].join('\n')
}
