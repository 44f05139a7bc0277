import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { test } from 'node:test'
import { until } from '../support/processes.ts'
import { env, executable, readText, teaJson, tempFolder, tempRepository } from '../support/project.ts'
import { agent, HONEST, STORY, traceIn, UNLABELLED } from '../support/trace.ts'

async function killWhen(root, args, isReady) {
  const cli = spawn(process.execPath, [executable(), ...args], { cwd: root, env, stdio: 'ignore' })
  await until('the program is running', isReady)
  cli.kill('SIGKILL')
  await once(cli, 'exit')
}

test('recovery fills the evidence folder of a killed trace', async () => {
  const [root, outside] = [tempRepository(UNLABELLED), tempFolder()]
  const { args, calls } = agent(HONEST, { script: 'setInterval(() => {}, 1000)' })
  await killWhen(root, ['trace', '--target', STORY, '--artifacts-dir', outside, ...args], () => calls().length > 0)
  const [run] = teaJson(root, ['recover']).data.sealed
  const folder = `${outside}/${fs.readdirSync(outside)[0]}`
  const record = JSON.parse(readText(folder, 'run.json'))
  assert.deepEqual([record.run, record.agent, record.failureClass], [run, 'custom', 'interrupted'])
  assert.equal(readText(folder, 'attempt-1/prompt.txt'), calls()[0].prompt)
})

test('recovery puts back the report that a killed test run had moved aside', async () => {
  const [root, note] = [tempFolder({ 'junit.xml': '<testsuite/>' }), tempFolder()]
  const command = ['sh', '-c', `touch ${note}/up; sleep 600`]
  await killWhen(root, ['run', '--junit', 'junit.xml', '--', ...command], () => fs.existsSync(`${note}/up`))
  teaJson(root, ['recover'])
  assert.deepEqual(fs.readdirSync(root).sort(), ['.tea-store', 'junit.xml'])
  assert.equal(readText(root, 'junit.xml'), '<testsuite/>')
})

test('an agent that removes the store is rejected for that, and not retried', async () => {
  const { options, calls } = agent(HONEST, { script: "fs.rmSync('.git/tea-store', { recursive: true })" })
  await assert.rejects(traceIn(tempRepository(UNLABELLED), options), { code: 'HISTORY_REWRITTEN', kind: 'agent' })
  assert.equal(calls().length, 1)
})
