import { createHash } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { AwsV4Signer } from 'aws4fetch'
import { SaxesParser } from 'saxes'
import { TeaError } from '../../errors.ts'
import { push } from '../../maps.ts'
import { sha256 } from '../link.ts'
import type { Environment } from '../project.ts'
import type { Traffic } from './backend.ts'

const MAX_TRIES = 8
const MAX_WAIT_MS = 10_000
const PASSING_STATUSES = [408, 429, 500, 502, 503, 504]
const PASSING_CODES = ['SlowDown', 'RequestTimeout', 'InternalError', 'ConditionalRequestConflict', 'OperationAborted']
/** For an answer with no body to name its code. */
const CODES_BY_STATUS: Record<number, string> = { 412: 'PreconditionFailed', 416: 'InvalidRange' }

export interface S3Request {
  method: 'GET' | 'PUT' | 'POST' | 'DELETE'
  key: string
  query?: Record<string, string>
  headers?: Record<string, string>
  body?: Uint8Array
  /** Error codes that are answers, not failures. */
  expect?: string[]
}

export interface S3Reply {
  /** One of the expected codes, or undefined on success. */
  error: string | undefined
  body: Buffer
  headers: Headers
}

/** Signed requests to one bucket, tried again with a growing, random wait when the service is busy or the line breaks. */
export class S3Client {
  readonly traffic: Traffic = { requests: 0, sentBytes: 0, receivedBytes: 0 }
  /** The bucket's own URL, with a final slash. */
  readonly base: string
  readonly #signing: { accessKeyId: string; secretAccessKey: string; sessionToken: string | undefined; region: string }

  constructor(
    bucket: string,
    env: Environment,
    endpoint = env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined,
  ) {
    // A value pasted into a CI setting often ends in a line break.
    const [accessKeyId, secretAccessKey] = [env.AWS_ACCESS_KEY_ID?.trim(), env.AWS_SECRET_ACCESS_KEY?.trim()]
    if (!accessKeyId || !secretAccessKey) {
      throw new TeaError('NO_CREDENTIALS', 'AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY are not both set.', {
        hint: 'Set them, and AWS_SESSION_TOKEN if they are temporary. Profiles and instance roles are not read.',
        kind: 'environment',
      })
    }
    const region = env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1'
    this.#signing = { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN?.trim() || undefined, region }
    this.base = bucketUrl(bucket, region, endpoint)
  }

  async send(request: S3Request): Promise<S3Reply> {
    for (let tries = 1; ; tries++) {
      const outcome = await this.#try(request)
      if ('body' in outcome) return outcome
      if (!outcome.isPassing || tries === MAX_TRIES) throw outcome.error
      await sleep(Math.min(MAX_WAIT_MS, outcome.waitMs + Math.random() * 50 * 2 ** tries))
    }
  }

  async #try(request: S3Request): Promise<S3Reply | { error: TeaError; isPassing: boolean; waitMs: number }> {
    const { method, key, query = {}, body, expect = [] } = request
    const search = Object.entries(query).map(([name, value]) => `${name}=${encode(value)}`)
    const url = `${this.base}${key.split('/').map(encode).join('/')}${search.length > 0 ? '?' : ''}${search.join('&')}`
    // With the body's hash in the signature, the service refuses bytes that were changed on the way.
    const headers: Record<string, string> = { ...request.headers, 'x-amz-content-sha256': sha256(body ?? '') }
    // A bucket with Object Lock takes no upload without this.
    if (body && method === 'PUT') headers['content-md5'] = createHash('md5').update(body).digest('base64')
    const signed = await new AwsV4Signer({ ...this.#signing, service: 's3', method, url, headers }).sign()
    this.traffic.requests++
    this.traffic.sentBytes += body?.length ?? 0
    try {
      const response = await fetch(url, { method, headers: signed.headers, body, redirect: 'manual' })
      const bytes = Buffer.from(await response.arrayBuffer())
      this.traffic.receivedBytes += bytes.length
      // Completing a large upload can answer 200 and then fail in the body.
      const fields = !response.ok || method === 'POST' ? readXml(bytes) : undefined
      if (response.ok && fields?.size === 0) throw new TypeError('its answer was cut short')
      const code =
        fields?.get('Error/Code')?.[0] ??
        (response.ok ? undefined : (CODES_BY_STATUS[response.status] ?? `HTTP ${response.status}`))
      if (code === undefined || expect.includes(code)) return { error: code, body: bytes, headers: response.headers }
      const isPassing = PASSING_STATUSES.includes(response.status) || PASSING_CODES.includes(code)
      const region = response.headers.get('x-amz-bucket-region') ?? fields?.get('Error/Region')?.[0]
      const hint =
        region && region !== this.#signing.region ? `Set AWS_REGION=${region}` : hintFor(response.status, code)
      const error = this.#failed(`${code} ${fields?.get('Error/Message')?.[0] ?? ''}`.trim(), hint)
      return { error, isPassing, waitMs: Number(response.headers.get('retry-after')) * 1000 || 0 }
    } catch (cause) {
      // fetch reports a broken line as a TypeError.
      if (!(cause instanceof TypeError)) throw cause
      const { message, code = '' } = (cause.cause ?? cause) as NodeJS.ErrnoException
      const error = this.#failed(
        message || code,
        'Check the endpoint and the network, then run the command again.',
        cause,
      )
      return { error, isPassing: !/ENOTFOUND|CERT|SSL/.test(code), waitMs: 0 }
    }
  }

  #failed(reason: string, hint: string, cause?: unknown): TeaError {
    return new TeaError('REMOTE_FAILED', `A request to ${this.base} failed: ${reason}`, {
      hint,
      kind: 'environment',
      cause,
    })
  }
}

/** The texts of an XML document, by the names of each element's parent and itself. Empty if it is not XML. */
export function readXml(bytes: Buffer): Map<string, string[]> {
  const fields = new Map<string, string[]>()
  const open: string[] = []
  const parser = new SaxesParser()
  parser.on('opentag', ({ name }) => void open.push(name))
  parser.on('closetag', () => void open.pop())
  parser.on('text', (text) => push(fields, open.slice(-2).join('/'), text))
  try {
    parser.write(bytes.toString().trimStart()).close()
    return fields
  } catch {
    return new Map()
  }
}

function bucketUrl(bucket: string, region: string, endpoint: string | undefined): string {
  // An empty --endpoint, as from a variable that is not set, must not send the evidence to AWS instead.
  if (endpoint !== undefined) {
    const url = URL.parse(endpoint)
    if (url && /^https?:$/.test(url.protocol) && !url.username)
      return `${url.origin}${url.pathname.replace(/\/$/, '')}/${bucket}/`
    throw new TeaError('INVALID_REMOTE', 'The endpoint is not a plain http or https URL.', {
      hint: 'For example: --endpoint https://s3.example.com',
    })
  }
  if (!/^[a-z0-9-]+$/.test(region))
    throw new TeaError('INVALID_REMOTE', `${region} is not a region.`, { hint: 'Correct AWS_REGION.' })
  const host = `s3.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`
  // The certificate does not cover a bucket name with dots as part of the host.
  return /^[a-z0-9-]+$/.test(bucket) ? `https://${bucket}.${host}/` : `https://${host}/${bucket}/`
}

function hintFor(status: number, code: string): string {
  if (code === 'NoSuchBucket') return 'Check the name, or create the bucket.'
  if (code === 'RequestTimeTooSkewed') return "Correct this machine's clock."
  if (/^(ExpiredToken|InvalidToken|TokenRefreshRequired)$/.test(code))
    return 'Renew the temporary credentials in the AWS variables.'
  if (status === 501) return 'Use a service that supports conditional writes (If-None-Match).'
  if (status === 401 || status === 403)
    return 'Check the AWS variables, and that they allow GetObject, PutObject and ListBucket there.'
  return 'Run the command again; what was sent so far does no harm.'
}

function encode(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`)
}
