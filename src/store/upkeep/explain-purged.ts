import { TeaError } from '../../errors.ts'
import { ObjectError } from '../objects.ts'
import type { Store } from '../store.ts'
import { findPlaces } from './places.ts'

/** Where work on the project stopped at a file whose bytes were purged, names that file and the way on. */
export function explainPurged(store: Store, error: unknown): unknown {
  if (!(error instanceof ObjectError && error.state === 'purged')) return error
  const places = findPlaces(store.state, new Set([error.object]), 1).byObject.get(error.object)
  const file = places?.find(({ path }) => path.startsWith('input/'))?.path.slice('input/'.length)
  if (file === undefined) return error
  return new TeaError(
    error.code,
    `The project still has the bytes that were purged as ${file}, so they cannot be judged.`,
    {
      hint: 'Take the leak out of that file, then run the command again. `tea purge --list` says why it was purged.',
      kind: error.kind,
      file,
      cause: error,
    },
  )
}
