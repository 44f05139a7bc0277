import { stripVTControlCharacters } from 'node:util'
import type { RunnerName } from '../test-commands/runners.ts'
import { readBun } from './runners/bun.ts'
import { readCargo } from './runners/cargo.ts'
import { readCypress } from './runners/cypress.ts'
import { readDotnet } from './runners/dotnet.ts'
import { readGo } from './runners/go.ts'
import { readJest } from './runners/jest.ts'
import { readMaestro } from './runners/maestro.ts'
import { readSurefire } from './runners/maven-surefire.ts'
import { readMocha } from './runners/mocha.ts'
import { readNodeTest } from './runners/node-test.ts'
import { readPhpunit } from './runners/phpunit.ts'
import { readPlaywright } from './runners/playwright.ts'
import { readPytest } from './runners/pytest.ts'
import { readRspec } from './runners/rspec.ts'
import { readUnittest } from './runners/unittest.ts'
import { readVitest } from './runners/vitest.ts'
import { type Reader, Tally } from './tally.ts'

const READERS: Record<RunnerName, Reader> = {
  'node-test': readNodeTest,
  unittest: readUnittest,
  pytest: readPytest,
  playwright: readPlaywright,
  vitest: readVitest,
  jest: readJest,
  cypress: readCypress,
  go: readGo,
  cargo: readCargo,
  dotnet: readDotnet,
  phpunit: readPhpunit,
  mocha: readMocha,
  rspec: readRspec,
  bun: readBun,
  maestro: readMaestro,
  'maven-surefire': readSurefire,
}

/** What Turborepo, pnpm, Lerna, Yarn, concurrently and Compose put before each line of a task's output. */
const PREFIX =
  /^(?:[\w@/.-]+:[\w:-]+:|[\w@/.-]+ test[\w:-]*:|@[\w/.-]+:|\[(?!INFO|WARN|ERROR)[\w@/.:-]+\]:?|[\w.-]+ +\|)(?: |$)/
const MAX_LINE_LENGTH = 4096
const MAX_TASKS = 512
const MAX_SCRIPTS = 1024

/** One task's lines, read as every runner's. */
class Task {
  readonly #readers = Object.entries(READERS).map(([runner, read]) => {
    const tally = new Tally()
    return { runner: runner as RunnerName, tally, reader: read(tally) }
  })

  line(text: string): void {
    for (const { reader } of this.#readers) reader.line(text)
  }

  end(): Map<RunnerName, Tally> {
    for (const { reader, tally } of this.#readers) {
      reader.end?.()
      tally.finish()
    }
    return new Map(this.#readers.map(({ runner, tally }) => [runner, tally]))
  }
}

export interface Readings {
  /** The output as it stands, then each prefixed task's. */
  tasks: Map<RunnerName, Tally>[]
  /** The script bodies that a package manager announced. */
  scripts: string[]
}

/** Takes a command's output piece by piece, in bounded memory. */
export class Transcript {
  readonly #whole = new Task()
  readonly #prefixed = new Map<string, Task>()
  readonly #scripts: string[] = []
  #partial = ''
  #announced = false

  write(text: string): void {
    const lines = text.split(/[\r\n]+/)
    lines[0] = this.#partial + lines[0]
    this.#partial = (lines.pop() as string).slice(0, MAX_LINE_LENGTH)
    for (const line of lines) this.#line(line)
  }

  end(): Readings {
    this.write('\n')
    return { tasks: [this.#whole, ...this.#prefixed.values()].map((task) => task.end()), scripts: this.#scripts }
  }

  #line(raw: string): void {
    const text = plainText(raw.slice(0, MAX_LINE_LENGTH))
    if (!text) return
    if (this.#announced && /^[>$] /.test(text) && this.#scripts.length < MAX_SCRIPTS) this.#scripts.push(text.slice(2))
    this.#announced = !this.#announced && /^> (\S+@\S* )?[\w:.-]+( \/.*)?$|^yarn run v1\./.test(text)
    this.#whole.line(text)
    const prefix = PREFIX.exec(text)?.[0]
    if (!prefix || prefix.length === text.length) return
    const name = this.#prefixed.has(prefix) || this.#prefixed.size < MAX_TASKS ? prefix : ''
    const task = this.#prefixed.get(name) ?? new Task()
    this.#prefixed.set(name, task)
    task.line(text.slice(prefix.length))
  }
}

function plainText(line: string): string {
  const text = line.includes('\x1b') ? stripVTControlCharacters(line.replaceAll('\x1b(B', '')) : line
  return text.replace(/^\uFEFF?(?:\d{4}-\d\d-\d\dT[\d:.]+Z )?/, '').trimEnd()
}
