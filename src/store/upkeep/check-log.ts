import type { LogEntry, OperationLog } from '../operation-log.ts'

export interface LogFault {
  number: number
  state: 'missing' | 'corrupt'
  /** As a phrase. */
  reason: string
}

export interface LogCheck {
  newest: number
  faults: LogFault[]
  /** Faults that a repair could not mend and has recorded. */
  accepted: number[]
  /** Every pack that an operation has named. */
  packs: Set<string>
}

/** Reads every entry, and follows the chain of hashes from the first to the newest. */
export function checkLog(log: OperationLog): LogCheck {
  const newest = Math.max(log.newestNumber(), log.numbers().at(-1) ?? 0)
  const faults: LogFault[] = []
  const accepted = new Set<number>()
  const packs = new Set<string>()
  let previous: LogEntry | undefined
  for (let number = 1; number <= newest; number++) {
    const entry = log.inspect(number)
    if (typeof entry === 'string') {
      faults.push({ number, state: entry, reason: `it is ${entry}` })
      previous = undefined
      continue
    }
    const { parent, verb, subject } = entry.operation
    if (previous && parent !== previous.id) {
      faults.push({ number: number - 1, state: 'corrupt', reason: `it is not the entry that entry ${number} followed` })
    }
    if (verb === 'repair') for (const lost of subject.match(/\d+/g) ?? []) accepted.add(Number(lost))
    for (const name of entry.operation.packs) packs.add(name)
    previous = entry
  }
  return { newest, faults: faults.filter(({ number }) => !accepted.has(number)), accepted: [...accepted], packs }
}

/** The subject of a repair, which `checkLog` reads back. */
export function describeLost(numbers: number[]): string {
  return numbers.length === 0 ? '' : `lost entries ${numbers.join(' ')}`
}
