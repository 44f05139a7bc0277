import * as v from 'valibot'
import { whyUnsafe } from '../change/paths.ts'
import { type Problem, Refusal } from '../change/refusal.ts'
import { isInvalidSegment } from './routes.ts'

export const MAX_SPEC_BYTES = 1 << 20

const IDENTIFIER = /^[A-Za-z_$][A-Za-z0-9_$]*$/
const PARTS = ['page', 'component', 'store', 'action', 'layout'] as const

const flag = v.optional(v.boolean())
const name = v.pipe(v.string(), v.minLength(1))
const shape = v.optional(v.union([v.string(), v.array(v.pipe(v.string(), v.regex(IDENTIFIER)))]))
const parts = v.optional(v.pipe(v.array(v.picklist(PARTS)), v.minLength(1)))
const pageOptions = { loader: flag, seo: flag, typedRoute: flag }

const KINDS = {
  page: v.strictObject({ kind: v.literal('page'), name, ...pageOptions, force: flag }),
  component: v.strictObject({ kind: v.literal('component'), name, props: flag, force: flag }),
  store: v.strictObject({ kind: v.literal('store'), name, shape, force: flag }),
  layout: v.strictObject({ kind: v.literal('layout'), name: v.optional(name), force: flag }),
  404: v.strictObject({ kind: v.literal('404'), force: flag }),
  error: v.strictObject({ kind: v.literal('error'), force: flag }),
  action: v.strictObject({ kind: v.literal('action'), name, force: flag }),
  feature: v.strictObject({ kind: v.literal('feature'), name, parts, ...pageOptions, props: flag, shape, force: flag }),
}

const SpecSchema = v.variant('kind', Object.values(KINDS))
export type GeneratorSpec = v.InferOutput<typeof SpecSchema>
export const GeneratorInputSchema = v.union([SpecSchema, v.array(SpecSchema)])

/** Checks one spec or a list of them, and refuses with every problem. What passes can be generated. */
export function parseSpecs(value: unknown): GeneratorSpec[] {
  const items = Array.isArray(value) ? value : [value]
  const problems = items.flatMap((item, index) => problemsIn(item, Array.isArray(value) ? `$[${index}]` : '$'))
  if (problems.length > 0) throw new Refusal(problems)
  return v.parse(v.array(SpecSchema), items)
}

/** The folders and the last name of a spec's `name`, with accents composed as they are in a URL. */
export function nameSegments(text: string): string[] {
  const segments = text
    .normalize()
    .split(/[/\\]/)
    .map((segment) => segment.trim())
  return segments.filter(Boolean)
}

export function shapeKeys(keys: string | string[] = []): string[] {
  const listed = typeof keys === 'string' ? keys.split(',').map((key) => key.trim()) : keys
  return [...new Set(listed.filter(Boolean))]
}

function problemsIn(item: unknown, path: string): Problem[] {
  const problems: Problem[] = []
  const add = (code: string, place: string, reason: string) => {
    problems.push({ code, message: `${path}${place}: ${reason}.`, path: path + place })
    return problems
  }
  if (typeof item !== 'object' || item === null || Array.isArray(item)) {
    return add('invalid-spec-item', '', 'A spec must be an object')
  }
  const fields: Record<string, unknown> = { ...item }
  const { kind } = fields
  const choices = `Choose one of: ${Object.keys(KINDS).join(', ')}`
  if (typeof kind !== 'string') return add('missing-kind', '.kind', `The kind must be a string. ${choices}`)
  if (!Object.hasOwn(KINDS, kind)) return add('unsupported-kind', '.kind', `There is no such kind. ${choices}`)
  const allowed: v.ObjectEntries = KINDS[kind as keyof typeof KINDS].entries

  for (const key of new Set([...Object.keys(allowed), ...Object.keys(fields)])) {
    const [schema, value] = [Object.hasOwn(allowed, key) ? allowed[key] : undefined, fields[key]]
    if (!schema)
      add('unknown-spec-key', `.${key}`, `A spec of kind ${kind} takes only ${Object.keys(allowed).join(', ')}`)
    else if (key === 'name' && typeof value === 'string') {
      const reason = whyBadName(value, kind)
      if (reason) add('invalid-name', '.name', `${JSON.stringify(value)} cannot be used: ${reason}`)
    } else if (key === 'shape' && (typeof value === 'string' || Array.isArray(value))) {
      for (const [index, each] of (typeof value === 'string' ? shapeKeys(value) : value).entries()) {
        if (typeof each === 'string' && IDENTIFIER.test(each) && each !== '__proto__') continue
        add('invalid-shape-key', `.shape[${index}]`, `${JSON.stringify(each)} is not an ASCII identifier`)
      }
    } else if (!v.is(schema, value) || (Array.isArray(value) && new Set(value).size < value.length)) {
      const [code, reason] = WRONG_TYPES[key] ?? ['invalid-spec-option', 'Give true or false, without quotes']
      add(code, `.${key}`, reason)
    }
  }
  return problems
}

const WRONG_TYPES: Record<string, [code: string, reason: string]> = {
  name: ['missing-name', 'The name must be a string'],
  shape: ['invalid-shape', 'The shape must be a list of keys, or one string of them with commas'],
  parts: ['invalid-feature-parts', `Give a list, without repeats, of: ${PARTS.join(', ')}`],
}

function whyBadName(text: string, kind: string): string | undefined {
  const segments = nameSegments(text)
  if (/^([/\\]|[a-z]:)/i.test(text.trim())) return 'it is absolute'
  if (segments.length === 0) return 'it is empty'
  if (segments.some((segment) => segment === '.' || segment === '..')) return 'it has a . or .. segment'
  if (/[\p{Cc}\u2028\u2029]/u.test(text.trim())) return 'it holds a control character'
  if (/[?#*:]/.test(text)) return 'routes and module paths give ?, #, * and : a meaning of their own'
  if (/\.(tsx?|jsx)$/.test(text.trim())) return 'the extension is added for you'
  const unsafe = whyUnsafe(`${segments.join('/')}.tsx`)
  if (unsafe || kind === 'component' || kind === 'store') return unsafe
  if (segments.some(isInvalidSegment)) return 'a parameter is written [name], [[name]], [...name] or [[...name]]'
  const isHidden = (kind === 'page' || kind === 'action') && segments.at(-1)?.startsWith('_')
  return isHidden ? 'a file whose name starts with _ is not a route' : undefined
}
