import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { Masker } from '../../src/run/masker.ts'
import { shellArgv, supervise } from '../../src/run/supervisor.ts'
import { isAlive } from '../support/processes.ts'
import { env, readText, tempFolder } from '../support/project.ts'

const cwd = tempFolder({ input: 'from stdin' })
const run = (command, job = {}) =>
  supervise({ argv: shellArgv(command, env), cwd, env, masker: new Masker(['hunter2hunter2']), ...job })

/** Starts a process in a session of its own, with no environment and no pipe, whose parent then exits. */
const DAEMON = `node -e "const c = require('child_process').spawn('${env.PATH}/sleep', ['120'], {detached: true, stdio: 'ignore', env: ${process.platform === 'linux' ? '{}' : 'process.env'}}); c.unref(); console.log(c.pid)"`

describe('the supervisor', { concurrency: true }, () => {
  test('keeps exact bytes, masked, and the streams can be opened by name', async () => {
    const files = { stdin: `${cwd}/input`, stdoutFile: `${cwd}/out`, stderrFile: `${cwd}/err` }
    const result = await run(
      'cat /dev/stdin; printf " hunter2"; sleep 0.05; printf "hunter2\\n\\n"; echo bad > /dev/stderr; exit 7',
      files,
    )
    assert.deepEqual([readText(cwd, 'out'), readText(cwd, 'err')], ['from stdin [masked]\n\n', 'bad\n'])
    assert.deepEqual([result.exitCode, result.timedOut, result.tail.stderr], [7, false, 'bad\n'])
  })

  test('leaves no descendant when the child exits, even a daemon', async () => {
    const { tail, exitCode } = await run(`sleep 120 & echo $!; ${DAEMON}`)
    const pids = tail.stdout.trim().split('\n')
    assert.deepEqual([exitCode, pids.map(isAlive)], [0, [false, false]])
  })

  test('kills a child that ignores its time limit', async () => {
    const { timedOut, exitCode } = await run('trap "" TERM; while true; do sleep 1; done', { timeoutMs: 200 })
    assert.deepEqual([timedOut, exitCode], [true, null])
  })

  test('stops a service on request, and lets it clean up', async () => {
    const service = new AbortController()
    const onOutput = (_, chunk) => chunk.includes('up') && service.abort()
    const { tail } = await run('trap "echo bye; exit" TERM; sleep 120 & echo up; wait', {
      signal: service.signal,
      onOutput,
    })
    assert.equal(tail.stdout, 'up\nbye\n')
  })

  test('clears up after its own guard is killed', async () => {
    const { spawnError, tail } = await run(`${DAEMON}; echo $$; kill -9 $PPID; sleep 120`)
    assert.equal(spawnError.code, 'SUPERVISOR_FAILED')
    assert.deepEqual(tail.stdout.trim().split('\n').map(isAlive), [false, false])
  })

  test('loses nothing to a slow reader', async () => {
    let size = 0
    const onOutput = (_, chunk) => {
      const isFirst = size === 0
      size += chunk.length
      return isFirst && sleep(1500)
    }
    await run('echo a; sleep 0.1; head -c 50000 /dev/zero', { onOutput })
    assert.equal(size, 50_002)
  })

  test('says why a program could not start, and stops one whose output cannot be kept', async () => {
    assert.equal((await run('', { argv: ['no-such-program'] })).spawnError.code, 'ENOENT')
    await assert.rejects(run('sleep 120', { stdoutFile: `${cwd}/missing/out` }), { code: 'ENOENT' })
  })
})
