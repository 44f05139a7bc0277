import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { gunzipSync } from 'node:zlib'
import { env, executable } from './project.ts'

/** Starts the built `tea ui`. */
export async function startUi(cwd, args = []) {
  const child = spawn(process.execPath, [executable(), 'ui', '--json', ...args], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const [line] = await once(createInterface({ input: child.stdout }), 'line')
  return { url: JSON.parse(line).data.url, stop: () => child.kill() }
}

/** All that a report holds, decoded, by name. */
export function contentsOf(html) {
  const elements = html.matchAll(/<script type="application\/octet-stream" id="(.*?)" data-encoding="(\w+)">([^<]*)</g)
  return new Map(
    Array.from(elements, ([, name, encoding, content]) => {
      if (encoding === 'gzip') return [name, gunzipSync(Buffer.from(content, 'base64')).toString()]
      return [name, encoding === 'text' ? JSON.parse(content) : JSON.stringify(JSON.parse(content))]
    }),
  )
}
