import type { Inline, Matrix, MatrixRow, MatrixTest, Standing } from '../model.ts'
import { type Child, disclosure, el } from './dom.ts'
import { excerpt } from './files.ts'
import { badge, factList, inline } from './inline.ts'
import { growingList } from './list.ts'
import { forPrint } from './print.ts'

const FIRST_TESTS = 10

/** A row of the matrix. It opens to how it is known, and to the frozen source of its tests. */
export function criterionView(matrix: Matrix, row: MatrixRow, isOpen: boolean): HTMLDetailsElement {
  const { id, text, tests, suggestions } = row
  const { priority, status, basis, execution } = matrix.standings[row.standing] as Standing
  const known = [basis !== status.badge && basis, execution].filter(Boolean).join(' · ')
  const printed = () =>
    tests.map(({ title, file, line, note = '' }) =>
      el('small', `${title} (${matrix.files[file]?.path}${line === null ? '' : `:${line}`}) ${note}`),
    )
  const summary = el(
    'summary',
    el('code.key', id),
    el('span.priority', priority),
    el('span.wording', el('span.words', text), forPrint(printed)),
    el('span.known', known),
    badge(status),
  )
  const body = () => [
    factList(factsOf(matrix, row)),
    testList(matrix, tests, true),
    suggestions && [el('h3', 'Possibly related, not counted'), testList(matrix, suggestions, false)],
  ]
  return disclosure(summary, body, isOpen)
}

function factsOf({ facts, files }: Matrix, row: MatrixRow): [string, Inline][] {
  const listed = row.facts.map((position) => facts[position] as [string, Inline])
  const file = files[row.file ?? -1]
  return file ? [...listed, ['Source', { file, line: row.line ?? null }]] : listed
}

function testList({ files, testFacts }: Matrix, tests: MatrixTest[], hasSource: boolean): Child {
  const holder = el('div')
  const render = ({ title, file: position, line, facts, note }: MatrixTest) => {
    const file = files[position]
    const parts = [...(file ? [{ file, line }] : []), ...(testFacts[facts] ?? [])].map((fact) =>
      el('span', inline(fact)),
    )
    const heading = el('header', el('strong', title), el('div.meta', parts), note && el('p.caution', note))
    return el('div.test', heading, hasSource && file && excerpt(file, line))
  }
  const list = growingList(holder, render, FIRST_TESTS)
  list.show(tests)
  return [holder, list.footer]
}
