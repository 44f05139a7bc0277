import { TeaError } from '../../errors.ts'
import type { Disk } from '../disk.ts'
import { readAt, readFile } from '../disk-files.ts'
import type { Environment } from '../project.ts'
import { type Backend, inParallel, type Part, type Traffic } from './backend.ts'
import { rangeWithin, type WantedRange } from './ranges.ts'
import { readXml, S3Client } from './s3-client.ts'

const PART_BYTES = 16 << 20
const MAX_PARTS = 10_000

/** A remote under a prefix of an S3 bucket. */
export class S3Backend implements Backend {
  readonly address: string
  readonly traffic: Traffic
  readonly #disk: Disk
  readonly #client: S3Client
  readonly #prefix: string

  constructor(disk: Disk, url: string, env: Environment, endpoint: string | undefined) {
    const [bucket = '', ...folders] = url.slice('s3://'.length).split('/')
    if (!/^[\w][\w.-]{1,254}$/.test(bucket) || folders.some((name) => /^\.\.?$/.test(name))) {
      throw new TeaError('INVALID_REMOTE', 'That s3:// address has no valid bucket and prefix.', {
        hint: 'Use s3://bucket/prefix',
      })
    }
    this.#disk = disk
    this.#client = new S3Client(bucket, env, endpoint)
    this.#prefix = folders
      .filter(Boolean)
      .map((name) => `${name}/`)
      .join('')
    this.address = this.#client.base + this.#prefix
    this.traffic = this.#client.traffic
  }

  async get(key: string): Promise<Buffer | undefined> {
    const reply = await this.#client.send({ method: 'GET', key: this.#prefix + key, expect: ['NoSuchKey'] })
    return reply.error ? undefined : reply.body
  }

  async put(key: string, body: Uint8Array): Promise<void> {
    await this.#client.send({ method: 'PUT', key: this.#prefix + key, body })
  }

  async create(key: string, body: Uint8Array): Promise<boolean> {
    const headers = { 'if-none-match': '*' }
    return !(
      await this.#client.send({ method: 'PUT', key: this.#prefix + key, body, headers, expect: ['PreconditionFailed'] })
    ).error
  }

  async list(folder: string, after = ''): Promise<string[]> {
    const prefix = folder === '' ? this.#prefix : `${this.#prefix}${folder}/`
    const names: string[] = []
    let position: Record<string, string> | undefined = after ? { 'start-after': prefix + after } : {}
    while (position) {
      const { body } = await this.#client.send({
        method: 'GET',
        key: '',
        query: { 'list-type': '2', prefix, delimiter: '/', ...position },
      })
      const fields = readXml(body)
      const [isTruncated] = fields.get('ListBucketResult/IsTruncated') ?? []
      const [token] = fields.get('ListBucketResult/NextContinuationToken') ?? []
      if (isTruncated === undefined || (isTruncated === 'true' && !token)) throw notS3('a listing')
      for (const key of [...(fields.get('Contents/Key') ?? []), ...(fields.get('CommonPrefixes/Prefix') ?? [])]) {
        names.push(key.slice(prefix.length).replace(/\/$/, ''))
      }
      position = isTruncated === 'true' && token ? { 'continuation-token': token } : undefined
    }
    return names.filter((name) => name > after).sort()
  }

  async upload(name: string, path: string): Promise<void> {
    const sizeBytes = this.#disk.lstat(path)?.size ?? 0
    if (sizeBytes <= PART_BYTES) return this.put(name, readFile(this.#disk, path))
    const key = this.#prefix + name
    const begun = await this.#client.send({ method: 'POST', key, query: { uploads: '' } })
    const [uploadId] = readXml(begun.body).get('InitiateMultipartUploadResult/UploadId') ?? []
    if (!uploadId) throw notS3('the start of an upload')
    const partBytes = Math.max(PART_BYTES, Math.ceil(sizeBytes / MAX_PARTS))
    const file = this.#disk.open(path, 'read')
    try {
      const sendPart = async (index: number) => {
        const body = readAt(this.#disk, file, Buffer.allocUnsafe(partBytes), index * partBytes)
        const { headers } = await this.#client.send({
          method: 'PUT',
          key,
          query: { partNumber: String(index + 1), uploadId },
          body,
        })
        return `<Part><PartNumber>${index + 1}</PartNumber><ETag>${headers.get('etag')}</ETag></Part>`
      }
      const parts = await inParallel([...Array(Math.ceil(sizeBytes / partBytes)).keys()], sendPart, 2)
      const body = Buffer.from(`<CompleteMultipartUpload>${parts.join('')}</CompleteMultipartUpload>`)
      await this.#client.send({ method: 'POST', key, query: { uploadId }, body })
    } catch (error) {
      // Parts that are left behind are charged for.
      await this.#client.send({ method: 'DELETE', key, query: { uploadId } }).catch(() => {})
      throw error
    } finally {
      this.#disk.close(file)
    }
  }

  async read(key: string, range: WantedRange): Promise<Part | undefined> {
    const { error, body, headers } = await this.#client.send({
      method: 'GET',
      key: this.#prefix + key,
      headers: { range: 'lastBytes' in range ? `bytes=-${range.lastBytes}` : `bytes=${range.start}-${range.end - 1}` },
      expect: ['NoSuchKey', 'InvalidRange'],
    })
    if (error === 'NoSuchKey') return undefined
    const total = headers.get('content-range')?.split('/')[1]
    if (error || total) return { bytes: error ? Buffer.alloc(0) : body, sizeBytes: Number(total ?? 0) }
    // HTTP lets a service answer with the whole file.
    const { start, end } = rangeWithin(range, body.length)
    return { bytes: body.subarray(start, end), sizeBytes: body.length }
  }
}

function notS3(what: string): TeaError {
  return new TeaError('REMOTE_FAILED', `The service's answer to ${what} is not that of S3.`, {
    hint: 'Check the endpoint.',
    kind: 'environment',
  })
}
