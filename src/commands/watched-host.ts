import { type Host, realHost } from '../store/host.ts'
import type { Terminal } from './terminal.ts'

/** The real host, whose reads keep a progress line moving. Hashing a large file is synchronous, so no timer could. */
export function watchedHost(terminal: Terminal): Host {
  const { disk } = realHost
  const read: typeof disk.read = (file, into, position) => {
    terminal.pulse()
    return disk.read(file, into, position)
  }
  return { ...realHost, disk: { ...disk, read } }
}
