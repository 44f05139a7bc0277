import { spawnSync } from 'node:child_process'
import { constants, mkdtempSync, openSync, rmSync } from 'node:fs'
import { Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { bestEffort } from '../../store/disk-files.ts'
import { SYSTEM_PROGRAM } from './descendants.ts'

export interface Pipe {
  reader: Socket
  /** For the child. Close it here once the child has it. */
  writer: number
}

/**
 * Real pipes for a child's stdout and stderr. Node would give it sockets, and on Linux a socket cannot be opened by
 * name, so `echo failed > /dev/stderr` would itself fail. Empty where that is no problem, or none can be made.
 */
export function openOutputPipes(): Pipe[] {
  const folder = process.platform === 'linux' ? bestEffort(() => mkdtempSync(join(tmpdir(), 'tea-pipes-'))) : undefined
  if (!folder) return []
  try {
    const paths = [join(folder, 'stdout'), join(folder, 'stderr')]
    if (spawnSync('mkfifo', paths, SYSTEM_PROGRAM).status !== 0) return []
    return paths.map((path) => {
      const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
      return { writer: openSync(path, constants.O_WRONLY), reader: new Socket({ fd, writable: false }) }
    })
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
