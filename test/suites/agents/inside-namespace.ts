// Runs in a network namespace with only loopback: serves the model, runs one command, and prints what happened.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { json, text } from 'node:stream/consumers'
import { serveModel } from './model-server.ts'

const { argv, cwd, env, steps, provider } = await json(process.stdin)
const { url, requests } = await serveModel(steps)
const settings = {
  own: `model_provider = "mock"\n[model_providers.mock]\nname = "mock"\nbase_url = "${url}/v1"\nwire_api = "responses"\nenv_key = "MOCK_KEY"\nrequest_max_retries = 0\nstream_max_retries = 0\n`,
  openai: `openai_base_url = "${url}/v1"\n[features]\nenable_request_compression = false\n`,
}
mkdirSync(`${env.HOME}/.codex`)
writeFileSync(`${env.HOME}/.codex/config.toml`, settings[provider])
const child = spawn(argv[0], argv.slice(1), {
  cwd,
  env: { ANTHROPIC_BASE_URL: url, MODEL_URL: url, ...env },
  stdio: ['ignore', 'pipe', 'pipe'],
})
const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')])
process.stdout.write(JSON.stringify({ status, stdout, stderr, requests }), () => process.exit(0))
