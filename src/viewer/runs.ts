import { TeaError } from '../errors.ts'
import { readUnjudgedReason } from '../run/descriptions.ts'
import type { Replay } from '../run/replay.ts'
import { replayFindings } from '../run/replay-findings.ts'
import { requestChanges } from '../run/request-changes.ts'
import { shortId } from '../store/link.ts'
import type { Run, RunKind } from '../store/manifest.ts'
import { notes, section, table } from './blocks.ts'
import { changeView } from './kinds/change.ts'
import { buildView, snapshotView, testRunView } from './kinds/commands.ts'
import { frameworkView } from './kinds/framework.ts'
import type { KindView } from './kinds/kind.ts'
import { traceView } from './kinds/trace.ts'
import type { Comparison, Headline, ReplayResult, RunPage, Section, Tab } from './model.ts'
import type { Reader } from './reader.ts'
import { attemptsOf, filesOf, identityOf, summaryOf } from './record.ts'

const VIEWS: Record<RunKind, KindView> = {
  trace: traceView,
  framework: frameworkView,
  change: changeView,
  run: testRunView,
  build: buildView,
  snapshot: snapshotView,
}

export function runPage(reader: Reader, run: Run): RunPage {
  const result = reader.guarded('Result', () => (run.rules === null ? [] : VIEWS[run.kind].sections(reader, run)))
  const hasAgent = run.kind === 'trace' || run.kind === 'framework'
  const tabs: Tab[] = [
    { id: 'result', title: 'Result', sections: result.filter(({ tab }) => !tab) },
    ...result.flatMap(({ tab, ...each }) => (tab ? [{ ...tab, sections: [each] }] : [])),
    { id: 'attempts', title: 'Attempts', sections: hasAgent || run.rules === null ? attemptsOf(reader, run) : [] },
    { id: 'record', title: 'Record', sections: identityOf(reader, run) },
    { id: 'files', title: 'Files', sections: filesOf(reader, run) },
  ]
  return {
    line: reader.line(run.id, run),
    ...headlineOf(reader, run),
    previous: run.parents.find((id) => reader.project.store.state.summaryOf(id)) ?? null,
    tabs: tabs.filter(({ sections }) => sections.length > 0),
  }
}

export function comparison(reader: Reader, before: Run, after: Run): Comparison {
  const isAlike = before.kind === after.kind
  const isJudged = before.rules !== null && after.rules !== null
  return {
    sides: [before, after].map((run) => ({
      line: reader.line(run.id, run),
      ...headlineOf(reader, run),
      facts: summaryOf(reader, run),
    })),
    sections: [
      ...reader.guarded(
        'Verdict',
        () => (isAlike && isJudged && VIEWS[after.kind].compare?.(reader, before, after)) || [],
      ),
      ...reader.guarded('Request', () => requestSection(reader, before, after)),
      ...fileChanges(reader, before, after),
    ],
  }
}

export function replayResult(reader: Reader, result: Replay): ReplayResult {
  return {
    match: result.match,
    isJudged: result.recorded.rules !== null,
    findings: replayFindings(result).map((text) => reader.remark(text)),
  }
}

function headlineOf(reader: Reader, run: Run): Headline {
  const plain = { title: titleOf(reader, run), reasons: [], bars: [] }
  try {
    if (run.rules !== null) return { ...plain, ...VIEWS[run.kind].headline(reader, run) }
    return { ...plain, reasons: [readUnjudgedReason(reader.objects, run)].filter(Boolean) }
  } catch (error) {
    return { ...plain, reasons: [reader.explain(error)] }
  }
}

function titleOf(reader: Reader, run: Run): string {
  const scope = `${run.kind}/${run.key}`
  try {
    return VIEWS[run.kind].title?.(reader, run) ?? scope
  } catch (error) {
    // A request that is purged or damaged is reported by the replay.
    if (error instanceof TeaError) return scope
    throw error
  }
}

function fileChanges(reader: Reader, before: Run, after: Run): Section[] {
  const [from, to] = [before.after ?? before.input, after.after ?? after.input]
  const title = 'Files that changed'
  // Against the few files of a change, all the rest of a project would look added, and be copied into the page.
  if (before.kind === 'change' || after.kind === 'change')
    return section(title, notes('A change freezes only the files it touches. Open it to see its patch.'))
  return reader.patches(title, from, to, `tea diff ${shortId(before.id)} ${shortId(after.id)}`)
}

function requestSection({ objects }: Reader, before: Run, after: Run): Section[] {
  const shown = (value: unknown) => {
    const text = JSON.stringify(value) ?? 'unset'
    return { code: text.length > 400 ? `${text.slice(0, 400)}…` : text }
  }
  const rows = requestChanges(objects, before, after).map((each) => [each.field, shown(each.before), shown(each.after)])
  return section('Request', table(['Field', 'Before', 'After'], rows))
}
