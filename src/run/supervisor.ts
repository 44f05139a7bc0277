import { type ChildProcess, spawn } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { closeSync, openSync } from 'node:fs'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { packageRoot } from '../package-root.ts'
import type { Environment } from '../store/project.ts'
import { AgentError } from './attempt-record.ts'
import type { Masker } from './masker.ts'
import { Capture } from './process/capture.ts'
import { Descendants } from './process/descendants.ts'
import { type Exit, type Order, type Report, STOP_SIGNALS } from './process/guard-protocol.ts'
import { openOutputPipes } from './process/pipes.ts'

const PROGRESS_EVERY_MS = 250

export type StreamName = 'stdout' | 'stderr'

export interface Progress {
  elapsedMs: number
  outputBytes: number
}

export interface Supervision {
  /** Run without a shell; see `shellArgv`. */
  argv: string[]
  cwd: string
  /** The child's whole environment. */
  env: Environment
  masker: Masker
  timeoutMs?: number | undefined
  /** A file's path, or an open descriptor. Without it the child reads nothing. */
  stdin?: string | number | undefined
  /** New files, which get the masked streams as they arrive. */
  stdoutFile?: string | undefined
  stderrFile?: string | undefined
  /** Gets the masked output. The child waits while a returned promise is pending. */
  onOutput?: ((stream: StreamName, chunk: Buffer) => unknown) | undefined
  onProgress?: ((progress: Progress) => void) | undefined
  /** Stops the child as a timeout would. This is how a background service is ended. */
  signal?: AbortSignal | undefined
  /** The real path of a folder of unmasked files, to be removed if this process dies. */
  scratch?: string | undefined
}

export interface Supervised extends Exit {
  /** The signal that this process received meanwhile, and passed on. */
  interruptedBy: NodeJS.Signals | null
  elapsedMs: number
  /** The last 2,048 bytes of each masked stream. */
  tail: Record<StreamName, string>
}

/** Runs a command, and resolves when it and everything it started are gone. If this process dies, so do they. */
export async function supervise(job: Supervision): Promise<Supervised> {
  const startedMs = performance.now()
  const { argv, cwd, env, masker, timeoutMs, scratch } = job
  const mark = String(randomInt(2 ** 47, 2 ** 48 - 1))
  const { guard, outputs } = startGuard(job.stdin, env)
  const send = (order: Order) => guard.connected && guard.send(order, () => {})
  send({ type: 'start', argv, cwd, env, mark, timeoutMs, scratch })

  let interruptedBy: NodeJS.Signals | null = null
  const stop = () => send({ type: 'stop', signal: 'SIGTERM' })
  const interrupt = (signal: NodeJS.Signals) => {
    interruptedBy ??= signal
    send({ type: 'stop', signal })
  }
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt)
  job.signal?.addEventListener('abort', stop)
  if (job.signal?.aborted) stop()

  const capture = (name: StreamName) =>
    new Capture(outputs[name], masker, job[`${name}File`], (chunk) => job.onOutput?.(name, chunk))
  const [stdout, stderr] = [capture('stdout'), capture('stderr')]
  // Output that cannot be kept ends the work. The failure itself is thrown by drain().
  for (const { finished } of [stdout, stderr]) finished.catch(stop)
  const elapsedMs = () => Math.round(performance.now() - startedMs)
  const report = () => job.onProgress?.({ elapsedMs: elapsedMs(), outputBytes: stdout.sizeBytes + stderr.sizeBytes })
  const ticker = setInterval(report, PROGRESS_EVERY_MS)
  try {
    const exit = await exitOf(guard, mark)
    await Promise.all([stdout.drain(), stderr.drain()])
    const tail = { stdout: stdout.tail, stderr: stderr.tail }
    return { ...masker.json(exit), interruptedBy, elapsedMs: elapsedMs(), tail }
  } finally {
    clearInterval(ticker)
    for (const output of Object.values(outputs)) output.destroy()
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt)
    job.signal?.removeEventListener('abort', stop)
  }
}

/** The arguments that run a command line in the system's shell. */
export function shellArgv(command: string, env: Environment): string[] {
  return process.platform === 'win32'
    ? [env.ComSpec ?? 'cmd.exe', '/d', '/s', '/c', command]
    : ['/bin/sh', '-c', command]
}

/** Ends the run if the user asked for that while the command ran. */
export function throwIfInterrupted({ interruptedBy: signal }: Pick<Supervised, 'interruptedBy'>): void {
  if (!signal) return
  throw new AgentError('interrupted', 'INTERRUPTED', `The run was stopped by ${signal}.`, {
    hint: 'Run the command again. `tea show latest` has what was done so far.',
    signal,
  })
}

function startGuard(stdin: Supervision['stdin'], env: Environment) {
  const input = typeof stdin === 'string' ? openSync(stdin, 'r') : stdin
  const pipes = openOutputPipes()
  const [out, err] = pipes
  try {
    // The guard gets none of the caller's environment, so that NODE_OPTIONS and the like act only on the child.
    const guard = spawn(process.execPath, [join(packageRoot, 'dist', 'guard.js')], {
      env: { SystemRoot: env.SystemRoot, LD_LIBRARY_PATH: env.LD_LIBRARY_PATH },
      stdio: [input ?? 'ignore', out?.writer ?? 'pipe', err?.writer ?? 'pipe', 'ipc'],
      detached: true,
      windowsHide: true,
    })
    const stdout = out?.reader ?? guard.stdout ?? Readable.from([])
    const stderr = err?.reader ?? guard.stderr ?? Readable.from([])
    return { guard, outputs: { stdout, stderr } }
  } finally {
    for (const { writer } of pipes) closeSync(writer)
    if (typeof stdin === 'string' && input !== undefined) closeSync(input)
  }
}

async function exitOf(guard: ChildProcess, mark: string): Promise<Exit> {
  let child: number | undefined
  const exit = await new Promise<Exit | undefined>((resolve) => {
    guard.on('message', (report: Report) => {
      if (report.type === 'started') child = report.pid
      else resolve(report.exit)
    })
    guard.on('error', () => resolve(undefined))
    guard.on('disconnect', () => setImmediate(resolve, undefined))
  })
  if (exit) return exit
  await new Descendants(mark, child).stop('SIGKILL')
  const spawnError = { code: 'SUPERVISOR_FAILED', message: 'its supervisor ended unexpectedly' }
  return { exitCode: null, signal: null, timedOut: false, spawnError }
}
