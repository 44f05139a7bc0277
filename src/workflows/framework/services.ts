import { readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { connect } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Supervised, Supervision } from '../../run/supervisor.ts'
import { bestEffort, randomName } from '../../store/disk-files.ts'

const MARK = 'TEA_SERVICE'
const LOOK_EVERY_MS = 50
/** A service that opens no port is taken to be ready once it has been silent for this long. */
const QUIET_MS = 5000
const MAX_START_MS = 120_000
const LISTENING = '0A'

export interface Service {
  /** Resolves once it listens on a port, goes quiet or ends. */
  ready: Promise<void>
  /** Stops it and all that it started, and says what went wrong with it, if anything did. */
  stop(): Promise<string | null>
}

export type Launch = (script: string, job: Partial<Supervision>) => Promise<Supervised>

export function startService(command: string, launch: Launch, timeoutMs: number): Service {
  const mark = randomName()
  const stopping = new AbortController()
  const startedMs = performance.now()
  let heardMs = startedMs
  let ended: Supervised | undefined
  // The shell stays, so that what a command leaves in the background lives until the tests have run.
  const script = process.platform === 'win32' ? command : `(\n${command}\n) || exit\nwhile sleep 3600; do :; done`
  const running = launch(script, {
    env: { [MARK]: mark },
    signal: stopping.signal,
    onOutput: () => {
      heardMs = performance.now()
    },
  }).then((result) => {
    if (!stopping.signal.aborted) ended = result
  })
  running.catch(() => {})
  const isStarting = () =>
    !ended &&
    performance.now() - heardMs < QUIET_MS &&
    performance.now() - startedMs < Math.min(timeoutMs, MAX_START_MS) &&
    !isListening(mark)
  return {
    ready: (async () => {
      while (isStarting()) await sleep(LOOK_EVERY_MS)
    })(),
    async stop() {
      stopping.abort()
      await running
      if (!ended || ended.exitCode === 0) return null
      return `ended before the tests did, with ${ended.signal ?? ended.spawnError?.message ?? `exit code ${ended.exitCode}`}`
    },
  }
}

/** Waits until something accepts connections at a URL on this machine. Returns what went wrong, if anything did. */
export async function awaitAddress(address: string, timeoutMs: number): Promise<string | null> {
  const url = URL.canParse(address) ? new URL(address) : undefined
  if (!url || !['localhost', '127.0.0.1', '[::1]'].includes(url.hostname)) return 'is not a URL on this machine'
  const place = {
    host: url.hostname.replace(/[[\]]/g, ''),
    port: Number(url.port || (url.protocol === 'https:' ? 443 : 80)),
  }
  for (const deadline = performance.now() + Math.min(timeoutMs, MAX_START_MS); performance.now() < deadline; ) {
    const socket = connect(place)
    const isOpen = await new Promise((resolve) =>
      socket.on('connect', () => resolve(true)).on('error', () => resolve(false)),
    )
    socket.destroy()
    if (isOpen) return null
    await sleep(LOOK_EVERY_MS)
  }
  return 'accepted no connection'
}

/** Whether a process that carries the mark has a listening socket. Only Linux can tell. */
function isListening(mark: string): boolean {
  const read = (path: string) => bestEffort(() => readFileSync(path, 'latin1')) ?? ''
  const list = (path: string) => bestEffort(() => readdirSync(path)) ?? []
  const own = list('/proc').filter(
    (pid) => /^\d+$/.test(pid) && read(`/proc/${pid}/environ`).includes(`${MARK}=${mark}`),
  )
  return own.some((pid) => {
    const open = list(`/proc/${pid}/fd`).map((fd) => bestEffort(() => readlinkSync(`/proc/${pid}/fd/${fd}`)))
    const rows = ['tcp', 'tcp6'].flatMap((table) => read(`/proc/${pid}/net/${table}`).split('\n'))
    return rows
      .map((row) => row.trim().split(/\s+/))
      .some((row) => row[3] === LISTENING && open.includes(`socket:[${row[9]}]`))
  })
}
