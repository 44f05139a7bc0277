import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { after } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { AwsClient } from 'aws4fetch'
import { env, tempFolder } from '../../support/project.ts'

const keys = { AWS_ACCESS_KEY_ID: 'dummy', AWS_SECRET_ACCESS_KEY: 'dummy-secret' }

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return server.address().port
}

/** Starts SeaweedFS on loopback, with a bucket `evidence`. Returns the environment of a client. */
export async function startSeaweed() {
  const names = ['master.port', 'volume.port', 'filer.port', 's3.port'].flatMap((name) => [name, `${name}.grpc`])
  const holders = names.map(() => createServer())
  const ports = await Promise.all(holders.map(listen))
  await Promise.all(holders.map((holder) => once(holder.close(), 'close')))
  const folder = tempFolder()
  const args = [
    ...[
      'server',
      '-s3',
      `-dir=${folder}`,
      '-ip=127.0.0.1',
      '-ip.bind=127.0.0.1',
      '-s3.port.iceberg=0',
      '-master.telemetry=false',
    ],
    ...['-master.volumeSizeLimitMB=256', '-volume.max=40', '-volume.minFreeSpace=100MiB'],
    ...names.map((name, index) => `-${name}=${ports[index]}`),
  ]
  const server = spawn('weed', args, {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, ...keys },
    stdio: 'ignore',
  })
  await once(server, 'spawn')
  after(() => server.kill('SIGKILL'))

  const endpoint = `http://127.0.0.1:${ports[names.indexOf('s3.port')]}`
  const client = new AwsClient({
    accessKeyId: keys.AWS_ACCESS_KEY_ID,
    secretAccessKey: keys.AWS_SECRET_ACCESS_KEY,
    service: 's3',
    retries: 0,
  })
  const put = (path, body) =>
    client.fetch(`${endpoint}/${path}`, { method: 'PUT', body }).then(
      ({ ok }) => ok,
      () => false,
    )
  for (let tries = 0; tries < 240; tries++) {
    await put('evidence')
    if (await put('evidence/ready', 'x'.repeat(5000))) return { ...env, ...keys, AWS_ENDPOINT_URL: endpoint }
    await sleep(500)
  }
  throw new Error('SeaweedFS did not start.')
}

/**
 * Stands between a client and the server. `misbehave` may return `throttle`, `lose-reply` (the request takes effect, and
 * the line breaks), `lose-body` (200, and nothing was done), `ignore-condition` or `ignore-range`.
 */
export async function startProxy(target, misbehave) {
  const proxy = createServer((incoming, outgoing) => {
    const fault = misbehave(incoming)
    if (fault === 'throttle')
      return incoming.resume().on('end', () => outgoing.writeHead(503).end('<Error><Code>SlowDown</Code></Error>'))
    if (fault === 'lose-body') return incoming.resume().on('end', () => outgoing.end(' '))
    if (fault === 'ignore-range') delete incoming.headers.range
    const forwarded = request(
      target + incoming.url,
      { method: incoming.method, headers: incoming.headers },
      (reply) => {
        if (fault === 'lose-reply') return reply.resume().on('end', () => outgoing.destroy())
        if (fault === 'ignore-condition' && reply.statusCode === 412)
          return reply.resume().on('end', () => outgoing.end())
        reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers))
      },
    )
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()))
  })
  const port = await listen(proxy)
  proxy.unref().on('connection', (socket) => socket.unref())
  return `http://127.0.0.1:${port}`
}
