import * as v from 'valibot'
import { asClause, hasCode, TeaError } from '../../errors.ts'

export function remoteDamaged(reason: string): TeaError {
  return new TeaError('REMOTE_DAMAGED', `The remote is damaged: ${reason}.`, {
    hint: 'Restore it from a backup, or push to a new prefix from a store that has the runs.',
    kind: 'check',
  })
}

export function parseRemote<S extends v.GenericSchema>(schema: S, value: unknown): v.InferOutput<S> {
  const result = v.safeParse(schema, value)
  if (!result.success) throw remoteDamaged(`a record is malformed (${result.issues[0].message})`)
  return result.output
}

/** For a failure to read the remote's objects, whose own hint would send the user to check this store. */
export function blameRemote(error: unknown): never {
  if (!(error instanceof TeaError) || !hasCode(error, 'OBJECT_MISSING', 'OBJECT_CORRUPT', 'OBJECT_MALFORMED'))
    throw error
  throw remoteDamaged(asClause(error))
}
