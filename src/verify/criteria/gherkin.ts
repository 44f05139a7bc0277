import { AstBuilder, dialects, GherkinClassicTokenMatcher, Parser } from '@cucumber/gherkin'
import type { Background, Feature, Scenario, Step, TableRow, Tag } from '@cucumber/messages'
import { TeaError } from '../../errors.ts'
import type { Draft } from './draft.ts'
import { epicOfStory, storyIdOfName } from './file-names.ts'
import { cellPriority, higherPriority, readLabel, takePriority } from './labels.ts'
import type { DocumentNote, Priority, RequirementDocument } from './model.ts'
import { numberDrafts } from './numbering.ts'

/** Reads a `.feature` file: one criterion for each scenario or outline. */
export function readFeatureFile(path: string, text: string): RequirementDocument {
  const { title, drafts } = readFeature(text, path)
  const story = storyIdOfName(path) ?? null
  const epic = story && epicOfStory(story)
  const notes: DocumentNote[] = []
  const criteria = numberDrafts(
    path,
    drafts.map((draft) => ({ ...draft, story, epic, isCitedByNumber: false })),
    notes,
  )
  const stories = story ? [{ id: story, title: title ?? '', epic, line: 1, files: [] }] : []
  return { path, title, stories, epics: [], criteria, files: [], notes }
}

function readFeature(text: string, file: string): { title: string | null; drafts: Draft[] } {
  try {
    const feature = parse(text, languageOf(text))
    return { title: feature?.name || null, drafts: feature ? draftsOf(feature, 0) : [] }
  } catch (cause) {
    const [, line = '1', reason = String(cause)] = /\((\d+):\d+\): (.*)/.exec((cause as Error).message) ?? []
    throw new TeaError(
      'INVALID_GHERKIN',
      `${file}:${line} is not valid Gherkin: ${reason.replace(/^expected: .*, got/, 'unexpected')}`,
      {
        hint: 'Correct that line. A file needs one Feature, and a step must begin with a keyword such as Given.',
        file,
        line: Number(line),
        cause,
      },
    )
  }
}

/** The scenarios of a fence whose text follows line `fenceLine`. None if it is not well-formed Gherkin. */
export function readFence(text: string, fenceLine: number): Draft[] {
  const language = languageOf(text)
  const keywords = dialects[language]?.feature ?? []
  const hasFeature = text.split('\n').some((line) => keywords.some((word) => line.trimStart().startsWith(`${word}:`)))
  try {
    const feature = parse(hasFeature ? text : `${keywords[0]}:\n${text}`, language)
    // Steps before the first scenario would pass for a description, and be lost.
    if (!feature || (!hasFeature && feature.description.trim() !== '')) return []
    return draftsOf(feature, hasFeature ? fenceLine : fenceLine - 1)
  } catch {
    return []
  }
}

function parse(text: string, language: string): Feature | undefined {
  return new Parser(new AstBuilder(() => ''), new GherkinClassicTokenMatcher(language)).parse(text).feature
}

/** A project may set its language outside the file, so without a header it is the one whose keywords fit best. */
function languageOf(text: string): string {
  const declared = /^[ \t]*#[ \t]*language[ \t]*:[ \t]*([\w-]+)/m.exec(text)?.[1]
  if (declared && Object.hasOwn(dialects, declared)) return declared
  const lines = text.split('\n', 200).map((line) => line.trimStart())
  let best = { language: 'en', score: 0 }
  for (const language of ['en', ...Object.keys(dialects)]) {
    const {
      feature = [],
      scenario = [],
      scenarioOutline = [],
      given = [],
      when = [],
      then = [],
    } = dialects[language] ?? {}
    const words = [
      ...[...feature, ...scenario, ...scenarioOutline].map((word) => `${word}:`),
      ...given,
      ...when,
      ...then,
    ]
    const score = lines.filter((line) => words.some((word) => line.startsWith(word))).length
    if (score > best.score) best = { language, score }
  }
  return best.language
}

function draftsOf(feature: Feature, offset: number): Draft[] {
  const drafts: Draft[] = []
  const visit = (children: Feature['children'], inherited: Priority | null, shared: readonly Background[]) => {
    const backgrounds = [...shared, ...children.flatMap(({ background }) => background ?? [])]
    for (const { rule, scenario } of children) {
      if (rule) visit(rule.children, priorityOf(rule.tags) ?? inherited, backgrounds)
      if (scenario) drafts.push(draftOf(scenario, inherited, backgrounds, offset))
    }
  }
  visit(feature.children, priorityOf(feature.tags), [])
  return drafts
}

/** The background's steps are part of the text, since a change to them changes what the scenario demands. */
function draftOf(scenario: Scenario, inherited: Priority | null, backgrounds: Background[], offset: number): Draft {
  const named = readLabel(scenario.name)
  const tagged = scenario.tags.flatMap(({ name }) => readLabel(name.replace(/^@(?:ac[(:=](?=AC))?/i, '')) ?? [])
  const { text: title, priority } = takePriority(named?.rest ?? scenario.name)
  const lines = [
    title,
    ...scenario.description.split('\n'),
    ...[...backgrounds, scenario].flatMap(({ steps }) => steps.flatMap(stepLines)),
    ...scenario.examples.flatMap(({ tableHeader, tableBody }) =>
      tableHeader ? [tableHeader, ...tableBody].map(rowLine) : [],
    ),
  ]
  return {
    line: scenario.location.line + offset,
    id: [...tagged, named].find((label) => label?.kind === 'acceptance')?.id ?? null,
    ordinal: null,
    kind: 'acceptance',
    title: title || null,
    text: lines
      .map((line) => line.trim())
      .filter(Boolean)
      .join('\n'),
    priority: priorityOf(scenario.tags) ?? priority ?? inherited,
  }
}

function stepLines({ keyword, text, docString, dataTable }: Step): string[] {
  return [keyword + text, docString?.content ?? '', ...(dataTable?.rows.map(rowLine) ?? [])]
}

const rowLine = (row: TableRow) => row.cells.map(({ value }) => value).join(' | ')

function priorityOf(tags: readonly Tag[]): Priority | null {
  const ranks = tags.map(({ name }) => /^@(?:priority[-_:=])?(p\d)$/i.exec(name)?.[1] ?? '')
  return ranks.map(cellPriority).reduce(higherPriority, null)
}
