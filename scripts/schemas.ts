// Writes the JSON schemas from their definitions. With --check it only fails if one is out of date.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename } from 'node:path'
import { toJsonSchema } from '@valibot/to-json-schema'
import type { GenericSchema } from 'valibot'

const isCheck = process.argv.includes('--check')
const lists = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter(
  (path) => basename(path) === 'formats.ts',
)
mkdirSync('schemas', { recursive: true })
for (const list of lists) {
  const formats: Record<string, GenericSchema> = (await import(`../src/${list}`)).default
  for (const [path, schema] of Object.entries(formats)) {
    const text = `${JSON.stringify(toJsonSchema(schema, { target: 'draft-2020-12', typeMode: 'input', errorMode: 'ignore' }), null, 2)}\n`
    if (existsSync(path) && readFileSync(path, 'utf8') === text) continue
    if (isCheck) throw new Error(`${path} is out of date. Run: npm run schemas`)
    writeFileSync(path, text)
  }
}
