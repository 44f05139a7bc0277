import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import type { AddressInfo } from 'node:net'
import { hasCode, TeaError, toTeaError } from '../errors.ts'
import { Link, shortId } from '../store/link.ts'
import { readRun } from '../store/manifest.ts'
import type { Project } from '../store/project.ts'
import { historyOf, trendOf } from './history.ts'
import { MAX_FILE_BYTES, Reader } from './reader.ts'
import { projectFilesOf } from './record.ts'
import { replayOnThread } from './replay-thread.ts'
import { comparison, replayResult, runPage } from './runs.ts'
import { pageShell } from './shell.ts'

const LOOPBACK = '127.0.0.1'
const RESOURCE = /^data\/([a-z]+)(?:\/([0-9a-f]{64}))?(?:\/([0-9a-f]{64}))?$/

interface Answer {
  status: number
  type: string
  body: string | Buffer
}

const refusal = (status: number, body: string): Answer => ({ status, type: 'text/plain; charset=utf-8', body })

/** Serves the page over a whole store, read-only. Loopback is open to every user of a machine, so `url` holds a token. */
export async function serve(project: Project, options: { port: number }): Promise<{ url: string; close(): void }> {
  const { head, tail, policy } = pageShell('server')
  const prefix = Buffer.from(`/${randomBytes(24).toString('base64url')}/`)

  const answer = async (request: IncomingMessage): Promise<Answer> => {
    if (!isOwn(request)) return refusal(403, 'Only the page that tea ui printed may ask, and only at that address.')
    const path = Buffer.from(request.url?.split('?')[0] ?? '')
    if (path.length < prefix.length || !timingSafeEqual(path.subarray(0, prefix.length), prefix))
      return refusal(403, 'Open the whole address that tea ui printed. It changes at each start.')
    if (request.method !== 'GET' && request.method !== 'HEAD') return refusal(405, 'This server is read-only.')
    const rest = path.subarray(prefix.length).toString()
    if (rest === '') return { status: 200, type: 'text/html; charset=utf-8', body: head + tail }
    const [, kind = '', first = '', second = ''] = RESOURCE.exec(rest) ?? []
    project.store.refresh()
    const value = await resource(new Reader(project), kind, first, second)
    if (value === undefined) return refusal(404, 'There is no such page.')
    if (Buffer.isBuffer(value)) return { status: 200, type: 'application/octet-stream', body: value }
    return { status: 200, type: 'application/json', body: JSON.stringify(value) }
  }

  const server = createServer(async (request, response) => {
    const { status, type, body } = await answer(request).catch((thrown) => {
      const { code, message, hint } = toTeaError(thrown)
      return refusal(/^(UNKNOWN_REV|OBJECT_)/.test(code) ? 404 : 500, `${message} ${hint}`)
    })
    response.writeHead(status, {
      'Content-Type': type,
      'Content-Length': Buffer.byteLength(body),
      'Content-Security-Policy': `${policy}; frame-ancestors 'none'`,
      'Cache-Control': 'no-store',
      'Cross-Origin-Opener-Policy': 'same-origin',
      'Cross-Origin-Resource-Policy': 'same-origin',
      'Referrer-Policy': 'no-referrer',
      'X-Content-Type-Options': 'nosniff',
      Allow: 'GET, HEAD',
    })
    response.end(body)
  })
  await once(server.listen(options.port, LOOPBACK), 'listening').catch((cause) => {
    if (!hasCode(cause, 'EADDRINUSE', 'EACCES')) throw cause
    throw new TeaError('PORT_UNAVAILABLE', `Port ${options.port} is in use or not allowed.`, {
      hint: 'Leave out --port, and a free one is chosen.',
      kind: 'environment',
      cause,
    })
  })
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}${prefix}`,
    close: () => server.close().closeAllConnections(),
  }
}

/** Another Host is how a site reaches loopback through its own DNS name; the other two headers give away its requests. */
function isOwn({ headers, socket }: IncomingMessage): boolean {
  const { host = '', origin, 'sec-fetch-site': site = 'none' } = headers
  const hosts = [LOOPBACK, 'localhost'].map((name) => new URL(`http://${name}:${socket.localPort}`).host)
  return (
    hosts.includes(host) &&
    (origin === undefined || origin === `http://${host}`) &&
    (site === 'none' || site === 'same-origin')
  )
}

async function resource(reader: Reader, kind: string, first: string, second: string): Promise<unknown> {
  const { objects, project } = reader
  const runOf = (id: string) => {
    if (project.store.state.summaryOf(id)) return readRun(objects, id)
    throw new TeaError('UNKNOWN_REV', `Run ${shortId(id)} is not kept in this store.`, {
      hint: 'History lists the runs.',
    })
  }
  switch (kind) {
    case 'title':
      return reader.title
    case 'history':
      return historyOf(reader)
    case 'trend':
      return trendOf(reader, first)
    case 'run':
      return runPage(reader, runOf(first))
    case 'replay':
      return replayResult(reader, await replayOnThread(project.store, runOf(first).id))
    case 'project':
      return projectFilesOf(reader, runOf(first))
    case 'compare':
      return comparison(reader, runOf(first), runOf(second))
    case 'file':
      // Read whole, so that no byte is sent before its hash has been checked.
      if (!first || (objects.sizeOf(first) ?? 0) > MAX_FILE_BYTES) return undefined
      return Buffer.concat([...objects.stream(new Link('raw', first))])
    default:
      return undefined
  }
}
