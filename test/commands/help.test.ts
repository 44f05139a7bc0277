import assert from 'node:assert/strict'
import { test } from 'node:test'
import { stripVTControlCharacters } from 'node:util'
import { COMMANDS } from '../../src/commands/table.ts'
import { OWN_VERBS } from '../../src/commands/tavo/verbs.ts'
import { Terminal } from '../../src/commands/terminal.ts'

const commands = [
  ...COMMANDS.filter(({ name }) => name !== 'tavo').map((entry) => ({ ...entry, words: entry.name })),
  ...OWN_VERBS.map((entry) => ({ ...entry, words: `tavo ${entry.name}` })),
]

async function helpOf({ name, load }, screen = {}, env = {}) {
  let text = ''
  const stream = { on() {}, write: (chunk) => (text += chunk), ...screen }
  const terminal = new Terminal({ stdout: stream, stderr: stream, env })
  assert.equal(await (await load()).default.main({ name, argv: ['--help'], cwd: '/', env, terminal }), 0)
  return text
}

test('every command’s help has an example of that command, with options that it has', async () => {
  for (const command of commands) {
    const [manual, examples = ''] = (await helpOf(command)).split(/\nExamples?\n/)
    assert.ok(examples.startsWith(`  tea ${command.words}`), `tea ${command.words} has no example`)
    const own = examples.split('\n').filter((line) => line.startsWith(`  tea ${command.words}`))
    for (const option of own.flatMap((line) => line.replace(/ (--|\|) .*/, '').match(/(?<= )--?[a-z][a-z-]*/g) ?? []))
      assert.match(manual, new RegExp(` ${option}[ ,]`), `tea ${command.words} has no ${option}`)
  }
})

test('help is coloured and wrapped at a terminal, and its examples stay whole', async () => {
  const screen = { isTTY: true, columns: 80 }
  for (const command of commands) {
    const [piped, coloured] = [await helpOf(command), await helpOf(command, screen)]
    const plain = await helpOf(command, screen, { NO_COLOR: '1' })
    assert.notEqual(coloured, plain)
    assert.equal(stripVTControlCharacters(coloured), plain)
    assert.deepEqual(plain.split(/\s+/), piped.split(/\s+/))
    const [manual, examples] = plain.split(/\nExamples?\n/)
    assert.ok(piped.endsWith(examples))
    for (const line of manual.split('\n')) assert.ok(line.length <= 80, line)
  }
})
