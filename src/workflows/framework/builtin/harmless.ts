import { wordSet } from '../../../verify/test-commands/call.ts'

export interface Routine {
  name: string
  parameters: string
  body: string
}

/** Keywords, and the parts of each language's library that only compute. */
const PURE = wordSet(`if elif else for while switch match return in not and or is func fn function lambda catch except
  raise throw new typeof await yield of as range case let mut const var
  Math Number String Boolean Array Object JSON Map Set RegExp Error TypeError RangeError parseInt parseFloat isNaN
  encodeURIComponent decodeURIComponent len int float str bool list dict set tuple sum min max abs round sorted reversed
  enumerate zip map filter any all isinstance divmod pow ord chr math re ValueError KeyError ZeroDivisionError
  make append cap copy string rune byte int32 int64 uint uint64 float32 float64 strings strconv unicode utf8 sort slices
  errors fmt Some Ok Err Vec Box HashMap vec format i32 i64 u8 u32 u64 usize f32 f64 char`)
const MAX_BODY_LENGTH = 2000
const MAX_CALL_DEPTH = 3
const USED_NAME = /(?<![\w.:$])([A-Za-z_$][\w$]*)\s*(?:\(|\.(?!\.)|::|!\s*[([])/g
const LITERAL = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\/\/.*|^\s*#.*/gm

/**
 * Whether calling a function can do no more than compute: it uses only its own variables, the names above, and
 * functions of its file of which the same is true. It errs towards no.
 */
export function isHarmless(routine: Routine, siblings: Routine[], above: Routine[] = []): boolean {
  if (above.includes(routine)) return true
  if (routine.body.length > MAX_BODY_LENGTH || above.length > MAX_CALL_DEPTH || /[(.]/.test(defaultsOf(routine)))
    return false
  const body = routine.body
    .replace(/"""[\s\S]*?"""/g, '')
    .replace(LITERAL, (text) => (text.includes('{') ? text : '""'))
  if (/\b(random|Scan\w*|import|unsafe)\b/.test(body)) return false
  const isLocal = (name: string) => {
    const word = name.replaceAll('$', '\\$')
    const bound = `\\b(const|let|var|mut|for)\\s+[\\w\\s,[\\]{}(]*\\b${word}\\b|\\b${word}\\b[\\w\\s,]*(\\)\\s*=>|=>|:?=(?!=))|\\|[\\w\\s,&]*\\b${word}\\b[\\w\\s,&]*\\|`
    return new RegExp(`\\b${word}\\b`).test(routine.parameters) || new RegExp(bound).test(body)
  }
  const words = new Set(body.match(/[\w$]+/g))
  const used = siblings.filter(({ name }) => words.has(name))
  const isKnown = (name: string) => PURE.has(name) || used.some((each) => each.name === name) || isLocal(name)
  return (
    Array.from(body.matchAll(USED_NAME), ([, name = '']) => name).every(isKnown) &&
    used.every((sibling) => isHarmless(sibling, siblings, [...above, routine]))
  )
}

const defaultsOf = ({ parameters }: Routine) => parameters.match(/=\s*[A-Za-z_][^,]*/g)?.join() ?? ''

/** Calls to try where the types are not known. */
export function sampleCalls(callee: string, count: number): string[] {
  const kinds = [
    ['6', '3', '2'],
    ["'Hello World'", "'o'", "'0'"],
    ['[3, 1, 2]', '2', '1'],
  ]
  const calls = kinds.map(
    (values) => `${callee}(${Array.from({ length: count }, (_, at) => values[at] ?? '1').join(', ')})`,
  )
  return [...new Set(calls)]
}

/** Shallow files first, since those are a project's front door. */
export function byDepth(paths: string[]): string[] {
  return paths.toSorted((a, b) => a.split('/').length - b.split('/').length)
}
