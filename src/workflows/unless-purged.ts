import { ObjectError } from '../store/objects.ts'

/** What was destroyed on purpose is simply gone. Damage still throws, since it could hide a failure or a refusal. */
export function unlessPurged<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch (error) {
    if (error instanceof ObjectError && error.state === 'purged') return undefined
    throw error
  }
}
