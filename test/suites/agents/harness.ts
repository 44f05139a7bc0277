// Runs the vendors' real programs with a fresh home, a dummy key, and no network but a scripted model on loopback.
import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { env, executable, repositoryRoot, tempFolder } from '../../support/project.ts'

/** The agents' key. It has no well-known shape, so only knowing its value can mask it. */
export const DUMMY_KEY = 'dummy-4f9c2b7e1a'

const modules = join(process.env.TEA_CI_TOOLS ?? '', 'agents', 'node_modules')
const bin = tempFolder()
for (const [name, path] of [
  ['codex', '@openai/codex/bin/codex.js'],
  ['claude', `@anthropic-ai/claude-code-linux-${process.arch}/claude`],
]) {
  assert.ok(existsSync(join(modules, path)), `${name} is not installed. Run this suite with .ci/suites/agents.sh.`)
  symlinkSync(join(modules, path), join(bin, name))
}

/**
 * Runs `tea` in `root`, with both agents on its PATH and logged in. `steps` is the model's script (see model-server.ts),
 * and `env` adds variables or, with undefined, removes them. `MODEL_URL` is the server's address. With the provider
 * `openai`, codex uses its built-in one. Returns `{status, stdout, stderr, requests}`.
 */
export function teaWithAgents(root, args, options = {}) {
  return runWithAgents(root, [process.execPath, executable(), ...args], options)
}

export function runWithAgents(cwd, argv, { steps = [], env: extra = {}, provider = 'own' } = {}) {
  const keys = { MOCK_KEY: DUMMY_KEY, ANTHROPIC_API_KEY: DUMMY_KEY }
  const job = {
    argv,
    cwd,
    steps,
    provider,
    env: { ...env, PATH: `${bin}:${env.PATH}`, HOME: tempFolder(), ...keys, ...extra },
  }
  const inside = [process.execPath, '--import', 'tsx', fileURLToPath(new URL('inside-namespace.ts', import.meta.url))]
  const flags = process.getuid() === 0 ? ['--net'] : ['--net', '--map-root-user']
  const output = execFileSync('unshare', [...flags, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...inside], {
    cwd: repositoryRoot,
    env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' },
    input: JSON.stringify(job),
    maxBuffer: 1 << 28,
    timeout: 120_000,
  })
  return JSON.parse(output)
}

/** Why codex cannot run commands on this machine, for a test's `skip`; false if it can. */
export function codexSandboxFault() {
  const { status, stderr } = runWithAgents(tempFolder(), [join(bin, 'codex'), 'sandbox', '--', 'true'])
  return status !== 0 && `codex's sandbox does not start here: ${stderr.trim().split('\n').at(-1)}`
}

/** The ids of the processes whose command line holds `text`. */
export function processesWith(text) {
  const { stdout } = spawnSync('ps', ['-eww', '-o', 'pid=,args='], { env, encoding: 'utf8' })
  return stdout.split('\n').flatMap((line) => (line.includes(text) ? [Number.parseInt(line, 10)] : []))
}
