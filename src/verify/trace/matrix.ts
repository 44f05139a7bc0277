import { remembering } from '../remembering.ts'
import { code, isHarmless, markdownTable, plain, yamlValue } from './markdown.ts'
import { coverageSection, gateSection, notLinkedSection, storySection } from './overview.ts'
import { oracleOf, type Report } from './summary.ts'
import type { TracedCriterion, TracedTest, TraceVerdict } from './verdict.ts'
import { STEPS } from './vocabulary.ts'
import {
  clip,
  describeBasis,
  describeExecution,
  describePriority,
  describeTest,
  gapsOf,
  placeOf,
  statusWord,
  titleOf,
} from './wording.ts'

const MAX_LISTED = 100

/** The traceability matrix: the gate first, then each criterion beside its tests. */
export function writeMatrix(report: Report): string {
  const { verdict, evidence } = report
  const { inventory, inputs, criteria } = verdict
  const sections = [
    frontmatter(report),
    `# Traceability Matrix & Gate Decision - ${plain(titleOf(verdict))}`,
    gateSection(verdict),
    coverageSection(verdict),
    storySection(verdict),
    section(
      'Gap Analysis',
      ['Gap', 'Rank', 'Text', 'Status', 'Next step'],
      gapsOf(verdict).map((row) => [
        plain(row.id),
        row.priority,
        plain(clip(row.text, 80)),
        statusWord(row),
        plain(row.nextStep ?? ''),
      ]),
      Number.POSITIVE_INFINITY,
    ),
    notLinkedSection(verdict),
    '## Detailed Mapping',
    ...criteria.map(detail),
    section(
      'Set Apart',
      ['Left out of the counts', 'Text', 'Status', 'Reason'],
      verdict.setApart.map(({ id, text, status, reason }) => [plain(id), plain(text), status, plain(reason)]),
      Number.POSITIVE_INFINITY,
    ),
    section(
      'Ambiguous Links, Not Counted',
      ['Label', 'Test', 'Title', 'Could belong to'],
      verdict.ambiguous.map((each) => [
        plain(each.label),
        code(placeOf(each)),
        plain(each.title),
        plain(each.candidates.join(', ')),
      ]),
    ),
    liveSection(verdict),
    waiverSection(verdict),
    section(
      'Notes',
      ['Where', 'What'],
      verdict.problems.map(({ file, line, message }) => [file ? code(placeOf({ file, line })) : '', plain(message)]),
    ),
    '## Evidence',
    [
      `- Tests found: ${inventory.tests}, in ${inventory.files} files under ${inventory.roots.map((root) => code(root || '.')).join(', ')}`,
      `- Collection: ${code(verdict.collection.mode)}, ${code(verdict.collection.status)}; levels ${verdict.collection.levels.join(', ')}`,
      ...inputs.testDesigns.map((file) => `- Test design: ${code(file)}`),
      ...(inputs.nfr ? [`- NFR assessment, which does not enter the gate: ${code(inputs.nfr)}`] : []),
      `- Revision: ${evidence.revision ? code(evidence.revision) : 'none'}`,
      `- Start record: ${code(evidence.start)}\n`,
    ].join('\n'),
  ]
  return sections.filter(Boolean).join('\n\n')
}

function frontmatter({ verdict, evidence }: Report): string {
  const { scope, oracle, inputs } = verdict
  const { basis, mode, confidence } = oracleOf(verdict)
  const fields = {
    ...{ workflowType: 'testarch-trace', workflowStatus: 'completed', stepsCompleted: STEPS, lastStep: STEPS.at(-1) },
    ...{ lastSaved: evidence.startedAt, startRecord: evidence.start, sourceSha: evidence.revision ?? 'unknown' },
    ...{
      runScope: scope.runScope,
      runKey: scope.key,
      targetType: scope.type,
      targetId: scope.id,
      targetLabel: scope.label,
    },
    ...{ collectionStatus: verdict.collection.status, coverageBasis: basis, oracleConfidence: confidence },
    ...{ oracleResolutionMode: mode, oracleSources: oracle.documents, externalPointerStatus: 'not_used' },
    inputDocuments: [...oracle.documents, ...inputs.testDesigns, ...(inputs.nfr ? [inputs.nfr] : [])],
  }
  const scalar = (value: unknown) =>
    typeof value === 'string' && /^[a-z]+([-_][a-z0-9]+)+$|^completed$/.test(value) ? value : yamlValue(value)
  const ledger = verdict.criteria.map(
    ({ id, text, priority, source }) =>
      `  - id: ${yamlValue(id)}\n    requirement: ${yamlValue(text)}\n    priority: ${priority}\n    source: ${yamlValue(source ? placeOf(source) : 'inferred')}`,
  )
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${scalar(value)}`)
  return ['---', ...lines, `oracleLedger:${ledger.length === 0 ? ' []' : ''}`, ...ledger, '---'].join('\n')
}

function detail(row: TracedCriterion): string {
  const { priority, tests, suggestions, source } = row
  const [id, text] = [plain(row.id), plain(row.text)]
  // A reader takes the first word such as P3 in the heading for the priority.
  const heading = /\bP[0-3]\b/.test(`${id} ${text}`) ? `${id} (${priority}): ${text}` : `${id}: ${text} (${priority})`
  let [counted, rejected, likely] = ['', '', '']
  tests.forEach((test) => {
    if (test.counts) counted += testItem(test)
    else rejected += testItem(test)
  })
  for (const { file, line, title, reason } of suggestions) {
    likely += `\n  - ${plain(`${file}${line ? `, line ${line}` : ''}${title ? `: ${title}` : ''} (${reason})`)}`
  }
  const knownBy = [describeBasis(row), describeExecution(row)].filter(Boolean).join('; ')
  return (
    `#### ${heading}\n` +
    field('Coverage', row.coverage) +
    field('Known by', escapePhrase(knownBy)) +
    field('Priority', describePriority(row)) +
    field('Source', source ? `${escapePhrase(source.file)}, line ${source.line}` : 'inferred by the agent') +
    field('Rationale', row.rationale && plain(row.rationale)) +
    list('Tests', counted) +
    list('Considered and rejected', rejected) +
    field('Live records', row.live.map(code).join(', ')) +
    list('Likely tests, not counted', likely) +
    field('Recommendation', row.nextStep && plain(row.nextStep))
  )
}

const field = (name: string, value: string | null) => (value ? `\n- **${name}:** ${value}` : '')
const list = (name: string, items: string) => items && `\n- **${name}:**${items}`
const escapePhrase = remembering(plain)
const isHarmlessFile = remembering(isHarmless)

function testItem(test: TracedTest): string {
  // A matrix may list 100,000 tests. Their parts are checked as they are, since a joined text would be copied first.
  const place = isHarmlessFile(test.file) ? `\`${placeOf(test)}\`` : code(placeOf(test))
  const text = `${test.title} ${describeTest(test)}`
  return `\n  - ${place} ${test.note === null && isHarmless(test.title) ? text : plain(text)}`
}

function liveSection({ live }: TraceVerdict): string | null {
  if (!live) return null
  const rows = live.records.map(({ id, criterion, disposition, reason }) =>
    [id, criterion, disposition, reason ?? ''].map(plain),
  )
  const lead = `${code(live.file)} is ${live.freshness}.${live.readError ? ` ${plain(live.readError)}` : ''}`
  return `## Live Evidence\n\n${lead}${rows.length > 0 ? `\n\n${limitedTable(['Record', 'For', 'Disposition', 'Reason'], rows)}` : ''}`
}

function waiverSection({ waivers }: TraceVerdict): string | null {
  if (!waivers) return null
  const rows = waivers.entries.map(({ id, title, covers, expiry, valid, failedChecks }) =>
    [id, title, covers.join(', '), expiry ?? '', valid ? 'valid' : `invalid: ${failedChecks.join(', ')}`].map(plain),
  )
  const lead = `${code(waivers.file)}: no waiver changes the gate.${waivers.readError ? ` ${plain(waivers.readError)}` : ''}`
  return `## Waiver Register Review\n\n${lead}${rows.length > 0 ? `\n\n${limitedTable(['Waiver', 'Title', 'Covers', 'Expires', 'Review'], rows)}` : ''}`
}

function section(title: string, head: string[], rows: string[][], limit?: number): string | false {
  return rows.length > 0 && `## ${title}\n\n${limitedTable(head, rows, limit)}`
}

function limitedTable(head: string[], rows: string[][], limit = MAX_LISTED): string {
  const more = rows.length > limit ? `\n\nThe run's verdict.json lists ${rows.length - limit} more.` : ''
  return markdownTable(head, rows.slice(0, limit)) + more
}
