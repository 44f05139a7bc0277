// What can be said of any run: its attempts, its files and its ids.
import { type AttemptRecord, readAttemptRecords, totalUsage, type Usage } from '../run/attempt-record.ts'
import { toCid } from '../store/cid.ts'
import { type Run, runLink } from '../store/manifest.ts'
import { runParts } from '../store/run-parts.ts'
import { type Entry, walkTree } from '../store/tree.ts'
import { quote } from '../verify/test-commands/call.ts'
import { badge, count, facts, notes, pairs, section, table } from './blocks.ts'
import type { Block, Inline, Section, StoredFile } from './model.ts'
import type { Reader } from './reader.ts'

const STREAMS = { 'prompt.txt': 'Prompt', 'stdout.txt': 'Standard output', 'stderr.txt': 'Standard error' }

export function attemptsOf(reader: Reader, run: Run): Section[] {
  return run.attempts.flatMap((attempt, index) => {
    const title = `Attempt ${index + 1}`
    const record = reader.guarded(title, () =>
      section(title, ...readAttemptRecords(reader.objects, [attempt]).map(attemptFacts)),
    )
    const streams = reader.guarded(title, () => section(title, ...streamsOf(reader, run, index + 1)))
    return section(title, ...[...record, ...streams].flatMap(({ blocks }) => blocks))
  })
}

/** The prompt and what was printed, leaving out those that are empty. */
export function streamsOf(reader: Reader, run: Run, number: number): Block[] {
  const attempt = run.attempts[number - 1]
  if (!attempt) return []
  return Object.entries(STREAMS).flatMap(([name, title]): Block[] => {
    const entry = reader.entry(attempt, name)
    if (!entry?.sizeBytes) return []
    const file = reader.file(`attempt-${number}/${name}`, entry)
    const isTranscript = name === 'stdout.txt' && reader.entry(attempt, 'prompt.txt') !== undefined
    return [{ type: 'file', title: isTranscript ? 'Transcript' : title, file, isOpen: number === run.attempts.length }]
  })
}

function attemptFacts(record: AttemptRecord) {
  return facts({
    Status: [badge(record.status), record.failureClass ?? ''],
    Message: record.message,
    Diagnostic: record.diagnostic !== record.message && record.diagnostic,
    Took: formatDuration(record.elapsedMs),
    Cost: record.usage && describeUsage(record.usage),
    'Exit code': typeof record.exitCode === 'number' && String(record.exitCode),
    Command: record.argv && { code: quote(record.argv) },
    Denied: record.denied?.map((code) => ({ code })),
  })
}

/** The run's own files, and those of the project whose bytes are not there. */
export function filesOf(reader: Reader, run: Run): Section[] {
  const { objects } = reader
  const parts = runParts(run)
  const isProject = ([name]: (typeof parts)[number]) => name === 'input' || name === 'after'
  const entriesOf = ([name, link]: (typeof parts)[number]): [string, Entry][] =>
    link.codec === 'raw' ? [[name, { kind: 'file', sizeBytes: 0, link }]] : [...walkTree(objects, link, name)]
  const list = (title: string, entries: () => [string, Entry][]) =>
    reader.guarded(title, () => section(title, fileTable(entries().map(([path, entry]) => reader.file(path, entry)))))
  return [
    ...list('Files of the run', () => parts.filter((part) => !isProject(part)).flatMap(entriesOf)),
    ...list('Withheld and purged', () =>
      parts
        .filter(isProject)
        .flatMap(entriesOf)
        .filter(([, { link }]) => !link || objects.isPurged(link.hash)),
    ),
  ]
}

export function projectFilesOf(reader: Reader, run: Run): Section[] {
  const title = 'The frozen project'
  return reader.guarded(title, () => {
    const files = Array.from(walkTree(reader.objects, run.input), ([path, entry]) => reader.file(path, entry))
    return section(title, fileTable(files) || notes('It holds no files.'))
  })
}

function fileTable(files: StoredFile[]) {
  return table(
    ['File', 'Size'],
    files.map((file) =>
      file.absence ? [[{ file }, { quiet: file.absence.reason }], ''] : [{ file }, { sizeBytes: file.sizeBytes }],
    ),
  )
}

/** What two runs are told apart by at a glance. */
export function summaryOf(reader: Reader, run: Run): [string, Inline][] {
  let records: AttemptRecord[] = []
  let problem: string | undefined
  try {
    records = readAttemptRecords(reader.objects, run.attempts)
  } catch (error) {
    problem = reader.explain(error)
  }
  const usage = totalUsage(records)
  return pairs({
    'Git revision': run.revision && { code: run.revision },
    Attempts: run.attempts.length > 0 && String(run.attempts.length),
    Took: records.length > 0 && formatDuration(records.reduce((sum, { elapsedMs }) => sum + elapsedMs, 0)),
    Cost: problem ?? (usage && describeUsage(usage)),
    Rules: run.rules,
  })
}

export function identityOf(reader: Reader, run: Run): Section[] {
  const ids = pairs({
    Run: { code: run.id },
    CID: { code: toCid(runLink(run.id)).toString() },
    'Start record': { code: run.start.hash },
    'Frozen tree': { code: run.input.hash },
    'Previous run': run.parents.map((id) => ({ run: id })),
    'Rests on': run.uses.map(({ hash }) => ({ run: hash })),
    Publishes: run.publishes.flatMap(({ path, output }) => (output === null ? [] : [{ code: path }])),
  })
  return section('Record', { type: 'facts', rows: [...ids, ...summaryOf(reader, run)] })
}

function describeUsage({ inputTokens, outputTokens, costUsd }: Usage): string {
  const tokens = `${count(inputTokens)} tokens in, ${count(outputTokens)} out`
  return costUsd === null ? `${tokens}; no price reported` : `$${costUsd} for ${tokens}`
}

function formatDuration(elapsedMs: number): string {
  if (elapsedMs < 1000) return `${Math.round(elapsedMs)} ms`
  const seconds = Math.round(elapsedMs / 1000)
  return seconds < 60 ? `${(elapsedMs / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`
}
