import { addCases, type Marks, mark, noMarks } from '../shared/outline.ts'
import { type SyntaxNode, simpleName, stringOf, stringsIn } from '../shared/syntax.ts'

const TEST = /^(Test(Factory|Template)?|(Parameterized|Repeated|Retrying|Cartesian)\w*Test|Theory|Property|Example)$/
const SETUP = /^Before(Each|All|Class|Method|Test|Suite)?$/
const CONDITION = /^((Enabled|Disabled)(On|If|For|In|Until)\w*|IfProfileValue|RequiresDocker)$/

/** Reads the annotations of JUnit 4 and 5 and of TestNG. Any other may be the project's own, so it is followed. */
export function readAnnotations(declaration: SyntaxNode): Marks {
  const marks = noMarks()
  for (const node of declaration.ofType('modifiers')[0]?.ofType('annotation', 'marker_annotation') ?? []) {
    const name = simpleName(node.textOf('name'))
    const args = node.get('arguments')
    const option = (key: string) => args?.children.find((pair) => pair.textOf('key') === key)?.get('value')
    const labels = () => [
      ...stringsIn(args),
      ...(args?.findAll('class_literal') ?? []).map(({ text }) => simpleName(text.slice(0, -6))),
    ]

    if (TEST.test(name)) {
      marks.isTest = true
      marks.asserts ||=
        (option('expected') ?? option('expectedExceptions')) !== undefined ||
        (/^(Property|Example)$/.test(name) && declaration.textOf('type') === 'boolean')
      marks.tags.push(...stringsIn(option('groups')))
      marks.doc = stringOf(option('description') ?? option('testName') ?? option('name')) ?? marks.doc
      const enabled = option('enabled')?.text ?? 'true'
      if (enabled !== 'true')
        mark(marks, enabled === 'false' ? 'skipped' : 'conditional', `marked enabled = ${enabled}`)
      if (/^(Param|Cartesian|Theory)/.test(name) || option('dataProvider')) addCases(marks, [])
    } else if (SETUP.test(name)) marks.isSetup = true
    else if (name === 'Disabled' || name === 'Ignore') mark(marks, 'skipped', `marked @${name}`)
    else if (name === 'ExpectedToFail') mark(marks, 'todo', `marked @${name}`)
    else if (CONDITION.test(name) || option('disabledWithoutDocker')?.text === 'true')
      mark(marks, 'conditional', `marked @${name}`)
    else if (name === 'ExtendWith' && /Condition/.test(node.text))
      mark(marks, 'conditional', 'has an execution condition')
    else if (name === 'DisplayName') marks.title = stringOf(option('value') ?? args?.children[0])
    else if (/^(Tags?|Category|Story|Description)$/.test(name)) marks.tags.push(...labels())
    else if (name.endsWith('Test') && declaration.type === 'method_declaration') marks.isTest = true
    if (!TEST.test(name) && name !== 'Override') marks.needs.push(`${name}.@`)
  }
  return marks
}
