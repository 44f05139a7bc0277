import { readFileSync, readlinkSync } from 'node:fs'
import { hostname } from 'node:os'
import { hasCode } from '../errors.ts'
import { type Disk, realDisk } from './disk.ts'
import { bestEffort } from './disk-files.ts'
import { sha256 } from './link.ts'

/** What the store needs from the machine. A test passes its own. */
export interface Host {
  disk: Disk
  now(): Date
  /** Names this process, in letters, digits and hyphens. Leases, unfinished packs and unfinished runs carry it. */
  owner(): string
  /** True only if that process is provably gone. One on another machine or in another container may be alive. */
  isDead(owner: string): boolean
}

let self: string | undefined

export const realHost: Host = {
  disk: realDisk,
  now: () => new Date(),
  owner() {
    self ??= [
      tag(hostname() + readSystemFile('/etc/machine-id')),
      tag(readSystemFile('/proc/sys/kernel/random/boot_id')),
      tag(bestEffort(() => readlinkSync('/proc/self/ns/pid')) ?? ''),
      process.pid,
      readProcess('self')?.startTicks ?? 0,
    ].join('-')
    return self
  },
  isDead(owner) {
    const [machine, boot, namespace, pid = '', startTicks] = owner.split('-')
    const [ownMachine, ownBoot, ownNamespace] = realHost.owner().split('-')
    if (machine !== ownMachine || !/^[1-9]\d*$/.test(pid)) return false
    if (boot !== ownBoot) return true
    if (namespace !== ownNamespace) return false
    try {
      process.kill(Number(pid), 0)
    } catch (error) {
      return hasCode(error, 'ESRCH')
    }
    // The id may belong to a zombie, or may have been given to a newer process.
    const current = readProcess(pid)
    return current !== undefined && (current.state === 'Z' || current.startTicks !== startTicks)
  },
}

const tag = (text: string) => sha256(text).slice(0, 8)
const readSystemFile = (path: string) => bestEffort(() => readFileSync(path, 'utf8')) ?? ''

/** What Linux says of a process. Undefined if it is gone, and on other systems. */
export function readProcess(pid: string) {
  const stat = readSystemFile(`/proc/${pid}/stat`)
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  const [state, parent, group] = fields
  const startTicks = fields[19]
  return startTicks ? { state, parent: Number(parent), group: Number(group), startTicks } : undefined
}
