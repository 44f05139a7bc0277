// Runs one command for the supervisor, from a session of its own, and so can still stop it after the CLI is killed.
import { realpathSync, rmSync } from 'node:fs'
import { execa } from 'execa'
import { bestEffort } from '../../store/disk-files.ts'
import { Descendants, MARK_VARIABLE, markChildren } from './descendants.ts'
import { type Exit, type Order, type Report, STOP_SIGNALS } from './guard-protocol.ts'

const LOOK_EVERY_MS = 500

const stopAsked = new Promise<NodeJS.Signals>((resolve) => {
  process.on('message', (order: Order) => order.type === 'stop' && resolve(order.signal))
  process.on('disconnect', () => resolve('SIGTERM'))
  // The CLI may have died while this file was loading.
  if (!process.connected) resolve('SIGTERM')
  for (const signal of STOP_SIGNALS) process.on(signal, () => resolve(signal))
})

process.on('message', async (order: Order) => {
  if (order.type !== 'start') return
  const exit = await run(order)
  const { scratch } = order
  if (process.connected) await report({ type: 'exited', exit })
  else if (scratch) bestEffort(() => realpathSync(scratch) === scratch && rmSync(scratch, { recursive: true }))
  process.exit(0)
})

async function run({
  argv: [file = '', ...args],
  cwd,
  env,
  mark,
  timeoutMs,
}: Order & { type: 'start' }): Promise<Exit> {
  markChildren(mark)
  const child = execa(file, args, {
    cwd,
    env: { ...env, [MARK_VARIABLE]: mark },
    extendEnv: false,
    stdio: 'inherit',
    detached: process.platform !== 'win32',
    cleanup: false,
    reject: false,
  })
  if (child.pid === undefined) {
    const { code = 'UNKNOWN', originalMessage: message = '' } = await child
    return { exitCode: null, signal: null, timedOut: false, spawnError: { code, message } }
  }
  void report({ type: 'started', pid: child.pid })
  const descendants = new Descendants(mark, child.pid)
  setInterval(() => descendants.find(), LOOK_EVERY_MS)
  const timeUp = new Promise<'timeout'>((resolve) => timeoutMs && setTimeout(resolve, timeoutMs, 'timeout'))
  const cause = await Promise.race([child.then(() => 'SIGKILL' as const), stopAsked, timeUp])
  const timedOut = cause === 'timeout'
  await descendants.stop(timedOut ? 'SIGTERM' : cause)
  child.kill('SIGKILL')
  const { exitCode = null, signal = null } = await child
  return { exitCode: timedOut ? null : exitCode, signal, timedOut, spawnError: null }
}

function report(message: Report): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve))
}
