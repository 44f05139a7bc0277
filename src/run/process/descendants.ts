import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { bestEffort } from '../../store/disk-files.ts'
import { readProcess } from '../../store/host.ts'

/** Every supervised process inherits this variable, with its supervisor's mark as the value. */
export const MARK_VARIABLE = 'TEA_SUPERVISOR'

const GRACE_MS = 2000
const GIVE_UP_MS = 5000
const POLL_MS = 15

interface Process {
  pid: number
  parent: number
  group: number
  /** Tells it from a later process with the same id. */
  started: string
  isMarked(): boolean
}

/**
 * The processes that one child started, wherever they went. One belongs if it is in the child's group, descends from
 * one that belongs, or carries the mark, which is what finds a daemon whose parent has already gone.
 */
export class Descendants {
  readonly #mark: string
  readonly #known = new Map<number, string>()
  readonly #strangers = new Set<string>()
  #group: number | undefined

  constructor(mark: string, child: number | undefined) {
    this.#mark = mark
    this.#group = child
  }

  /** Those alive now. Looking from time to time also remembers those that will later hide. */
  find(): Process[] {
    const all = listProcesses(this.#mark).filter(({ pid }) => pid !== process.pid)
    const found = new Set(all.filter((each) => this.#belongs(each)))
    for (const parent of found) for (const each of all) if (each.parent === parent.pid) found.add(each)
    for (const { pid, started } of found) this.#known.set(pid, started)
    // Once a group is empty, its id may be given to a stranger.
    if (!all.some(({ group }) => group === this.#group)) this.#group = undefined
    return [...found]
  }

  /** Sends `signal`, kills whatever is left two seconds later, and resolves when all are gone. */
  async stop(signal: NodeJS.Signals): Promise<void> {
    const group = this.#group
    if (process.platform === 'win32') {
      const { default: treeKill } = await import('tree-kill')
      return new Promise((resolve) => (group ? treeKill(group, 'SIGKILL', () => resolve()) : resolve()))
    }
    const startedMs = performance.now()
    let alive = this.find()
    this.#send(alive, signal)
    while (alive.length > 0 && performance.now() - startedMs < GIVE_UP_MS) {
      await sleep(POLL_MS)
      alive = this.find()
      if (signal === 'SIGKILL' || performance.now() - startedMs >= GRACE_MS) this.#send(alive, 'SIGKILL')
    }
  }

  /** Each gets the signal once: many programs take a second Ctrl-C as an order to skip their clean-up. */
  #send(alive: Process[], signal: NodeJS.Signals): void {
    const others = alive.filter(({ group }) => group !== this.#group).map(({ pid }) => pid)
    for (const id of this.#group ? [-this.#group, ...others] : others) bestEffort(() => process.kill(id, signal))
  }

  #belongs(each: Process): boolean {
    if (each.group === this.#group || this.#known.get(each.pid) === each.started) return true
    const identity = `${each.pid}/${each.started}`
    if (this.#strangers.has(identity)) return false
    if (each.isMarked()) return true
    this.#strangers.add(identity)
    return false
  }
}

/**
 * Puts the mark where `env -i` cannot remove it: in this process's limit on file locks, which Linux no longer
 * enforces, every descendant inherits, and /proc shows.
 */
export function markChildren(mark: string): void {
  if (process.platform === 'linux') spawnSync('prlimit', [`--pid=${process.pid}`, `--locks=${mark}:`], SYSTEM_PROGRAM)
}

export const SYSTEM_PROGRAM = { env: { PATH: '/usr/bin:/bin:/run/current-system/sw/bin', LC_ALL: 'C' } }

function listProcesses(mark: string): Process[] {
  if (process.platform === 'win32') return []
  return existsSync('/proc/self/stat') ? listFromProc(mark) : listFromPs(mark)
}

function listFromProc(mark: string): Process[] {
  return readdirSync('/proc').flatMap((name) => {
    const stat = /^\d+$/.test(name) ? readProcess(name) : undefined
    if (!stat || stat.state === 'Z' || stat.state === 'X') return []
    const read = (file: string) => bestEffort(() => readFileSync(`/proc/${name}/${file}`, 'latin1')) ?? ''
    const isMarked = () => read('limits').includes(` ${mark} `) || read('environ').includes(`${MARK_VARIABLE}=${mark}`)
    return [{ pid: Number(name), parent: stat.parent, group: stat.group, started: stat.startTicks, isMarked }]
  })
}

/** macOS, where `-E` adds the environment to the command. */
function listFromPs(mark: string): Process[] {
  const args = ['-axwwE', '-o', 'pid=,ppid=,pgid=,stat=,lstart=,command=']
  const { stdout } = spawnSync('ps', args, { ...SYSTEM_PROGRAM, encoding: 'latin1', maxBuffer: 1 << 28 })
  const rows = (stdout ?? '').matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.{24})(.*)$/gm)
  return Array.from(rows, ([, pid, parent, group, started = '', command = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    started,
    isMarked: () => command.includes(`${MARK_VARIABLE}=${mark}`),
  }))
}
