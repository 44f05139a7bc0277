import { shortId } from '../store/link.ts'
import type { Replay } from './replay.ts'

/** Says why a replay does not match, a sentence a line. Empty if it does. */
export function replayFindings({ match, cause, recorded, derived, differences, unchecked }: Replay): string[] {
  if (match) return []
  const lead =
    cause === 'rules'
      ? `The rules differ: it was judged by ${recorded.rules}, and this release has ${derived?.rules ?? 'others'}.`
      : 'The evidence differs from what the verdict needs.'
  return [
    lead,
    ...(derived && derived.outcome !== recorded.outcome ? [`It now gives ${derived.outcome ?? derived.status}.`] : []),
    ...differences.map((difference) => `Differs: ${difference}`),
    ...unchecked.map(
      ({ object, state, paths }) =>
        `Cannot be checked: ${paths.join(', ') || `object ${shortId(object)}`} is ${state}.`,
    ),
  ]
}
