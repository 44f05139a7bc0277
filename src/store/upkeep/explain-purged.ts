import { TeaError } from '../../errors.ts'
import { ObjectError } from '../objects.ts'
import type { Store } from '../store.ts'
import { findPlaces } from './places.ts'

/** Where a new run stopped at bytes that were purged, names the file that they were and the way on. */
export function explainPurged(store: Store, error: unknown): unknown {
  if (!(error instanceof ObjectError && error.state === 'purged')) return error
  const [place] = findPlaces(store.state, new Set([error.object]), 1).byObject.get(error.object) ?? []
  if (!place?.run) return error
  const file = /^(?:input|after)\/(.+)/s.exec(place.path)?.[1]
  const step = file
    ? 'Take the leak out of that file'
    : 'Change the option, setting or document that the leak came from'
  return new TeaError(error.code, `This run needs the very bytes that were purged as ${file ?? place.path}.`, {
    hint: `${step}, then run the command again. \`tea purge --list\` says why they were purged.`,
    kind: error.kind,
    file,
    cause: error,
  })
}
