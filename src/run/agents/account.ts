import * as v from 'valibot'
import { UsageSchema } from '../attempt-record.ts'
import { isTable } from '../config/layers.ts'
import type { StreamName } from '../supervisor.ts'
import type { Account, Adapter } from './adapter.ts'

/** Any agent may report its usage by writing this, and then a JSON object, as one line on stderr. */
const USAGE_PREFIX = 'TEA_EVALUATE_USAGE_JSON:'
/** A longer line is kept in the transcript like any other, but is not parsed. */
const MAX_LINE_BYTES = 4 << 20

/** Reads an agent's masked streams as they arrive, in bounded memory. */
export function followAccount(adapter: Adapter) {
  const account: Account = {}
  const { readEvent } = adapter
  const readers = {
    stdout: readEvent && jsonLines('', (event) => isTable(event) && readEvent(event, account)),
    stderr: jsonLines(USAGE_PREFIX, (value) => {
      const usage = v.safeParse(UsageSchema, value)
      if (usage.success) account.usage = usage.output
    }),
  }
  return {
    account,
    push: (stream: StreamName, chunk: Buffer) => readers[stream]?.(chunk),
    end() {
      for (const read of Object.values(readers)) read?.(Buffer.from('\n'))
    },
  }
}

function jsonLines(prefix: string, onValue: (value: unknown) => void): (chunk: Buffer) => void {
  let pending: Buffer[] = []
  let pendingBytes = 0
  return (chunk) => {
    const end = chunk.lastIndexOf('\n') + 1
    if (end > 0) {
      const isCut = pendingBytes > MAX_LINE_BYTES
      const bytes = Buffer.concat([...(isCut ? [] : pending), chunk.subarray(isCut ? chunk.indexOf('\n') : 0, end)])
      for (const line of bytes.includes(prefix) ? bytes.toString().split('\n') : []) {
        if (line.startsWith(prefix) && /^\s*\{/.test(line.slice(prefix.length)))
          onValue(parse(line.slice(prefix.length)))
      }
      pending = []
      pendingBytes = 0
    }
    pendingBytes += chunk.length - end
    if (pendingBytes <= MAX_LINE_BYTES) pending.push(chunk.subarray(end))
  }
}

function parse(line: string): unknown {
  try {
    return JSON.parse(line)
  } catch {
    // A line that is not an event is the agent's own text.
    return undefined
  }
}
