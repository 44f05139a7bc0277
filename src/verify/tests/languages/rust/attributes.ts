import { addCases, type Marks, mark, noMarks } from '../shared/outline.ts'
import { type SyntaxNode, simpleName, stringsIn } from '../shared/syntax.ts'

/** A condition is kept among a test's `needs` as `cfg:` and its expression, since only Cargo.toml can settle it. */
export const CFG = 'cfg:'

const TEST = /^(test|\w+_test|rstest|test_case|test_matrix|quickcheck|proptest)$/

export function readAttributes(attributes: SyntaxNode[]): Marks {
  const marks = noMarks()
  const firstTest = attributes.findIndex(({ text }) => text.includes('rstest'))
  const lastCase = attributes.findLastIndex(({ text }) => /^#\[\s*case\b/.test(text))
  let ignoresCase = false
  let hasRunningCase = false
  for (const [index, node] of attributes.entries()) {
    const [, path = '', args = ''] = /^#?!?\[\s*([\w:]+)\s*(?:\((.*)\))?/s.exec(node.text) ?? []
    const name = simpleName(path)
    if (TEST.test(name) && name !== 'traced_test') marks.isTest = true
    if (name === 'test_case')
      addCases(marks, [
        /;\s*"/.test(args) && !/=>\s*(ignore|inconclusive)/.test(args) ? stringsIn(node).at(-1) : undefined,
      ])
    // In rstest, an attribute above a case belongs to that case alone.
    if (name === 'ignore' && index > firstTest && index < lastCase) {
      ignoresCase = true
      continue
    }
    if (path === 'case' || path.startsWith('case::')) {
      addCases(marks, [path === 'case' || ignoresCase ? undefined : name])
      hasRunningCase ||= !ignoresCase
      ignoresCase = false
      if (index === lastCase && !hasRunningCase) mark(marks, 'skipped', 'has only ignored cases')
      continue
    }
    if (name === 'should_panic' || name === 'quickcheck' || (name === 'test_case' && args.includes('=>')))
      marks.asserts = true
    if (name === 'ignore') mark(marks, 'skipped', 'marked #[ignore]')
    if (path.startsWith('test_with::')) mark(marks, 'conditional', `marked #[${path}]`)
    if (name === 'cfg' && args.trim() !== 'test') marks.needs.push(CFG + args)
    if (name !== 'cfg_attr') continue
    const [, condition, applied] =
      /^(.*?),\s*(ignore|should_panic|(?:\w+::)*\w*test)\s*(?:=\s*".*"|\([^()]*\))?\s*,?\s*$/s.exec(args) ?? []
    if (applied === 'ignore') marks.needs.push(`${CFG}not(${condition})`)
    else if (applied === 'should_panic') marks.asserts = true
    else if (applied && !marks.isTest) {
      marks.isTest = true
      if (attributes.filter(({ text }) => /test\b/.test(text)).length === 1) marks.needs.push(CFG + condition)
    }
  }
  return marks
}
