import { addCases, type Marks, mark, noMarks } from '../shared/outline.ts'
import { type SyntaxNode, simpleName, stringOf, stringsIn } from '../shared/syntax.ts'

const TEST = /(Fact|Theory|TestMethod)$|^(Test|TestCase|TestCaseSource|Property)$/
const ROW = /^(TestCase|InlineData|DataRow|Arguments)$/
const TABLE = /^(TestCaseSource|MemberData|ClassData|DynamicData)$/
const SETUP = /^((OneTime)?SetUp|(Test|Class)Initialize)$/
const CONDITION =
  /^(Platform|Culture|(OS|CI)Condition|Conditional(Fact|Theory|Class)|PlatformSpecific|(SkipOn|SkipIf|RunOn|OSSkip)\w*)$/
const MACHINE_FACT = /(Windows|Linux|Unix|Mac|Docker|Only|Ignore)\w*(Fact|Theory)$/

/** Reads the attributes of xUnit, NUnit and MSTest. Any other may be the project's own, so its constructor is followed. */
export function readAttributes(declaration: SyntaxNode): Marks {
  const marks = noMarks()
  const rows: boolean[] = []
  for (const node of declaration.ofType('attribute_list').flatMap((list) => list.ofType('attribute'))) {
    const name = simpleName(node.textOf('name')).replace(/Attribute$/, '')
    const args = node.ofType('attribute_argument_list')[0]?.children ?? []
    const option = (...keys: string[]) => {
      const found = args.find(({ text }) => keys.includes(/^(\w+)\s*[=:]/.exec(text)?.[1] ?? ''))?.children.at(-1)
      return found?.type === 'assignment_expression' ? found.get('right') : found
    }
    const skip = option('Skip', 'Ignore', 'IgnoreReason', 'IgnoreMessage')
    const skips = skip !== undefined && skip.text !== 'null'
    const isPair = /^(Trait|Property|TestProperty)$/.test(name) && args.length === 2 && stringsIn(args[0]).length > 0
    marks.isTest ||= TEST.test(name) && !isPair
    marks.isSetup ||= SETUP.test(name)
    marks.asserts ||= name.startsWith('ExpectedException') || option('ExpectedResult') !== undefined

    if (ROW.test(name) || TABLE.test(name)) {
      const runs = !skips && option('Explicit')?.text !== 'true'
      rows.push(runs)
      addCases(marks, runs ? [stringOf(option('TestName', 'DisplayName', 'TestDisplayName'))] : [])
    } else if (isPair) marks.tags.push(args.map((arg) => stringsIn(arg)[0] ?? simpleName(arg.text)).join(': '))
    else if (/^((Test)?Category|Description)$/.test(name))
      marks.tags.push(...args.map((arg) => stringsIn(arg)[0] ?? simpleName(arg.text)))
    else if (name === 'Ignore' || name === 'Skip') mark(marks, 'skipped', `marked [${name}]`)
    else if (name === 'Explicit' || option('Explicit')?.text === 'true')
      mark(marks, 'excluded', 'runs only when it is asked for by name')
    else {
      if (skips)
        mark(
          marks,
          option('SkipWhen', 'SkipUnless') ? 'conditional' : 'skipped',
          `marked [${name}] with a reason to skip`,
        )
      if (CONDITION.test(name) || MACHINE_FACT.test(name)) mark(marks, 'conditional', `marked [${name}]`)
      marks.title =
        stringOf(option('DisplayName') ?? (name.endsWith('TestMethod') ? args[0]?.children[0] : undefined)) ??
        marks.title
      marks.doc = stringOf(option('Description')) ?? marks.doc
      marks.tags.push(...stringsIn(option('Category')))
      if (!/^(Fact|Theory|Test|TestMethod)$/.test(name))
        marks.needs.push(`${name}Attribute.${name}Attribute`, `${name}.${name}`)
    }
  }
  if (rows.length > 0 && !rows.includes(true)) mark(marks, 'skipped', 'has only skipped rows')
  return marks
}
