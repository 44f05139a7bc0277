import { markdownTable, plain } from './markdown.ts'
import { coverageSection, gateSection, notLinkedSection, storySection } from './overview.ts'
import type { TraceVerdict } from './verdict.ts'
import { clip, gapsOf, statusWord, titleOf } from './wording.ts'

/** GitHub drops a summary above 1 MiB. */
const MAX_ROWS = 50
const MAX_TEXT_LENGTH = 300

/** A short Markdown page for a CI job. */
export function writeJobSummary(verdict: TraceVerdict, run: string): string {
  const gaps = gapsOf(verdict)
  const rows = gaps
    .slice(0, MAX_ROWS)
    .map((row) =>
      [row.id, row.priority, statusWord(row), row.text, row.nextStep ?? ''].map((cell) =>
        plain(clip(cell, MAX_TEXT_LENGTH)),
      ),
    )
  const sections = [
    `# Trace: ${plain(titleOf(verdict))}`,
    gateSection(verdict),
    coverageSection(verdict),
    verdict.stories.length <= 10 * MAX_ROWS && storySection(verdict),
    rows.length > 0 && `## Gaps\n\n${markdownTable(['Criterion', 'Priority', 'Status', 'Text', 'Next step'], rows)}`,
    gaps.length > rows.length && `The matrix lists ${gaps.length - rows.length} more.`,
    notLinkedSection(verdict),
    `Run \`${run}\``,
  ]
  return `${sections.filter(Boolean).join('\n\n')}\n\n`
}

export function writeFailedJobSummary(reason: string): string {
  return `# Trace failed\n\n${plain(reason)}\n\n`
}
