import { escapeRegExp } from '../../store/secret-shapes.ts'
import { remembering } from '../remembering.ts'
import { isFromNode, type TestResult } from './result.ts'

/** A test as the source shows it. */
export interface TestIdentity {
  file: string
  suites: readonly string[]
  title: string
  /** The function or method, where that differs from the title. */
  name?: string | null | undefined
}

/** What pytest, JUnit, .NET and PHPUnit add to the name of each row of a parameterised test. */
const ROW = /^([\p{L}\p{N}_.+:$]+)(\[.*\]|[({].*[)}](?:\[.*\])?| with data set .*)$/su
const PLACEHOLDER = /%[sdifjop#$]|\$\{[^}]*\}|\$[A-Za-z_][\w.]*|#\{[^}]*\}|\{\d+\}/g

/** Runners join suites and titles in many ways, and Go writes a space as `_`, so all of those become one space. */
export const canonical = remembering((text) =>
  text
    .normalize('NFC')
    .replace(/(?: [>›](?= )|::|[/._#\s])+/g, ' ')
    .trim(),
)

export const isScript = (file: string | null) => /\.[cm]?[jt]sx?$/.test(file ?? '')

/** The names under which a runner may report a test. */
export function keysOfTest({ suites, title, name }: TestIdentity): string[] {
  return [...new Set([title, name ?? title, [...suites, title].join(' ')].map(canonical))]
}

/** The names of the tests that a result may be of. */
export function keysOfResult(result: TestResult): string[] {
  const name = result.name.replace(/^\[[^\]]*\] (› )?(?=.)/, '')
  const bare = isFromNode(result) || isScript(result.file) ? name : (ROW.exec(name)?.[1] ?? name)
  const isQualified = !isFromNode(result) && /^[\p{L}\p{N}_.+:$]+$/u.test(bare)
  const last = isQualified ? bare.split(/\.|::/).at(-1) : bare.split(/ [>›] /).at(-1)
  return [...new Set([result.name, name, bare, last ?? bare].map(canonical))]
}

/** Which row of a parameterised test a result is; empty for a test that runs once. */
export function rowOf(result: TestResult, test: TestIdentity): string {
  const own = keysOfTest(test)
  if (!keysOfResult(result).some((key) => own.includes(key))) return canonical(result.name)
  return ROW.exec(result.name)?.[2]?.replace(/^\(\)$/, '') ?? ''
}

/** What may hold placeholders: the title, or the suites too, which Jest and Mocha join to it with mere spaces. */
export function patternOf({ suites, title }: TestIdentity): string {
  return fixedLengthOf(title) < title.length ? title : [...suites, title].join(' ')
}

/** How much of a title is not placeholders. */
export const fixedLengthOf = (title: string) => title.replace(PLACEHOLDER, '').length

/** For a title with placeholders, such as `adds %i`: whether a reported name is one of its rows. */
export function templateOf(title: string): ((name: string) => boolean) | undefined {
  if (title.search(PLACEHOLDER) < 0) return undefined
  const parts = title.split(PLACEHOLDER).map(canonical)
  const first = new RegExp(`(?:^| )${escapeRegExp(parts[0] ?? '')}`)
  return (name) => {
    const start = first.exec(name)
    let at = start ? start.index + start[0].length : -1
    for (const part of parts.slice(1)) {
      const found = at < 0 ? -1 : name.indexOf(part, at)
      at = found < 0 ? -1 : found + part.length
    }
    return at >= 0 && name.endsWith(parts.at(-1) ?? '')
  }
}
