// Where the data comes from: elements of the report itself, or the server that sent the page.
import type { Resources } from '../model.ts'

export const isReport = document.documentElement.dataset.mode === 'report'

/** Whether it is worth linking to. */
export function isAvailable(name: string): boolean {
  return !isReport || (document.getElementById(name) ?? document.getElementById(`error/${name}`)) !== null
}

export async function load<Kind extends keyof Resources>(kind: Kind, ...ids: string[]): Promise<Resources[Kind]> {
  const content = await open([kind, ...ids].join('/'))
  return typeof content === 'string' ? JSON.parse(content) : content.json()
}

export async function loadBytes(hash: string): Promise<ArrayBuffer> {
  const content = await open(`file/${hash}`)
  return (typeof content === 'string' ? new Response(content) : content).arrayBuffer()
}

/** The route that the bare address shows. */
export function homeRoute(): string {
  return isReport ? JSON.parse(document.getElementById('home')?.textContent ?? '') : 'history'
}

/** Text that is at hand comes as it is: reading it from a `Response` would put it off until after a paint. */
async function open(name: string): Promise<Response | string> {
  if (isReport) return embedded(name)
  const response = await fetch(`data/${name}`).catch(() => {
    throw new Error('The server has stopped. Start tea ui again and open the address it prints.')
  })
  if (!response.ok) throw new Error(await response.text())
  return response
}

function embedded(name: string): Response | string {
  const element = document.getElementById(name)
  if (!element) {
    const reason = document.getElementById(`error/${name}`)?.textContent
    throw new Error(reason ? JSON.parse(reason) : 'This report does not hold that. tea ui shows the whole store.')
  }
  const content = element.textContent ?? ''
  const { encoding } = element.dataset
  if (encoding !== 'gzip') return encoding === 'text' ? JSON.parse(content) : content
  const binary = atob(content)
  const bytes = new Uint8Array(binary.length)
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at)
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream('gzip')))
}
