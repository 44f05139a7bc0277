import { TeaError } from '../errors.ts'
import { escapeControls, renderStyles } from './text.ts'
import { wrapText } from './text-wrap.ts'

type Streams = Pick<NodeJS.Process, 'stdin' | 'stdout' | 'stderr' | 'env' | 'exit' | 'exitCode'>

const PROGRESS_AFTER_MS = 400
const PROGRESS_EVERY_MS = 100

/** All output passes through here, so no stored text can act as an escape sequence or as a command to a CI runner. */
export class Terminal {
  readonly #process: Streams
  #progressAtMs = PROGRESS_AFTER_MS
  #hasProgress = false
  #activity: (() => string) | undefined

  constructor(streams: Streams) {
    this.#process = streams
    streams.stdout.on('error', (error: NodeJS.ErrnoException) => {
      // A reader such as `head` may stop early. Any other lost output must not look like success.
      if (error.code === 'EPIPE') return
      this.warn(`tea: The output could not be written: ${error.message}`)
      streams.exit(2)
    })
    // With stderr gone there is nowhere to complain, and the exit code must still be the command's own.
    streams.stderr.on('error', () => {})
  }

  /** Whether stdout is a terminal. */
  get isInteractive(): boolean {
    return this.#process.stdout.isTTY === true
  }

  get stdin(): NodeJS.ReadStream {
    return this.#process.stdin
  }

  /** Writes text for people to stdout, with a final newline. */
  print(text: string): void {
    this.#writeText(this.#process.stdout, text)
  }

  /** Writes text for people to stderr, with a final newline. */
  warn(text: string): void {
    this.#writeText(this.#process.stderr, text)
  }

  /** Writes JSON text, made with `safeJson`, to stdout. */
  printJson(json: string): void {
    this.progress(null)
    this.#process.stdout.write(`${json}\n`)
  }

  /** Writes exact bytes, at the reader's pace, and stops if the reader has gone. */
  async printBytes(
    chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
    to: 'stdout' | 'stderr' = 'stdout',
  ): Promise<void> {
    this.progress(null)
    const stream = this.#process[to]
    for await (const chunk of chunks) {
      if (await new Promise((resolve) => stream.write(chunk, resolve))) return
    }
  }

  /** Shows one passing line on stderr if that is a terminal and the work is long. Null clears it. Cheap to call often. */
  progress(describe: (() => string) | null): void {
    if (describe === null) {
      if (this.#hasProgress) this.#process.stderr.write('\r\x1b[K')
      this.#hasProgress = false
    } else if (performance.now() >= this.#progressAtMs) {
      const { stderr, env } = this.#process
      const canRedraw = stderr.isTTY && env.TERM !== 'dumb'
      this.#progressAtMs = canRedraw ? performance.now() + PROGRESS_EVERY_MS : Number.POSITIVE_INFINITY
      if (!canRedraw) return
      const line = renderStyles(escapeControls(describe()), false).replaceAll('\n', ' ')
      stderr.write(`\r\x1b[K${line.slice(0, (stderr.columns || 80) - 1)}`)
      this.#hasProgress = true
    }
  }

  /** Shows `label` and the seconds so far, as `progress` does, until the work ends. */
  async during<T>(label: string | (() => string), work: () => Promise<T>): Promise<T> {
    const startedMs = performance.now()
    const seconds = () => Math.floor((performance.now() - startedMs) / 1000)
    this.#activity = () => `${typeof label === 'string' ? label : label()} (${seconds()} s)`
    const timer = setInterval(() => this.pulse(), PROGRESS_EVERY_MS)
    try {
      return await work()
    } finally {
      clearInterval(timer)
      this.#activity = undefined
      this.progress(null)
    }
  }

  /** Redraws the line of `during`, if that is due. Work that holds the event loop calls it. */
  pulse(): void {
    if (this.#activity) this.progress(this.#activity)
  }

  /** Asks before something is destroyed or run. With no person to ask, it refuses and points at `--yes`. */
  async confirm(question: string): Promise<void> {
    const { stdin, stderr } = this.#process
    if (!stdin.isTTY)
      throw new TeaError('NOT_CONFIRMED', `${question} Nobody is there to ask.`, { hint: 'Pass --yes to go ahead.' })
    this.progress(null)
    const prompt = (await import('node:readline/promises')).createInterface({ input: stdin, output: stderr })
    const answer = await new Promise<string>((resolve) => {
      prompt.on('close', () => resolve(''))
      prompt.question(`${renderStyles(escapeControls(question), false)} [y/N] `).then(resolve, () => resolve(''))
    })
    prompt.close()
    if (!/^y(es)?$/i.test(answer.trim()))
      throw new TeaError('NOT_CONFIRMED', 'Nothing was done.', { hint: 'Answer y to go ahead.' })
  }

  #writeText(stream: NodeJS.WriteStream, text: string): void {
    this.progress(null)
    const { NO_COLOR, TERM } = this.#process.env
    const hasColour = stream.isTTY === true && !NO_COLOR && TERM !== 'dumb'
    const fitted = stream.isTTY && stream.columns ? wrapText(text, stream.columns) : text
    if (text !== '') stream.write(`${renderStyles(escapeControls(fitted), hasColour)}\n`)
  }
}
