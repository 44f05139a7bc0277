import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

/** A zombie has ended, though nothing in a container may ever collect it. */
export function isAlive(pid) {
  try {
    process.kill(Number(pid), 0)
    return process.platform !== 'linux' || !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}

/** Waits for something that another process brings about, and returns it. */
export async function until(what, find) {
  for (let tries = 0; tries < 3000; tries++) {
    const found = find()
    if (found) return found
    await sleep(20)
  }
  assert.fail(`Gave up waiting until ${what}`)
}
