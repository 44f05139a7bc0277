import { type Run, readRun } from '../../store/manifest.ts'
import type { Project } from '../../store/project.ts'
import { isRevoked, publishedRuns } from '../../store/publication.ts'
import { normaliseId, qualifyId } from '../../verify/criteria/ids.ts'
import { type CriterionChange, compareCriteria, type Row, rowsOf } from '../../verify/trace/compare.ts'
import { readTraceVerdict, type TraceVerdict } from '../../verify/trace/verdict.ts'

export interface Explanation {
  run: Run
  verdict: TraceVerdict
  criterion: Row
  /** The run in which its coverage, text or tests last changed. `change` is null if that is the first one that is kept. */
  since: { run: Run; change: CriterionChange | null }
}

/** How a criterion is covered in each of `runs`, by default the published ones, and since when. */
export function explainCriterion(project: Project, id: string, runs = publishedRuns(project)): Explanation[] {
  const wanted = normaliseId(id.replace(/^story\s*/i, ''))
  const isWanted = (row: Row) => {
    const own = normaliseId(row.id)
    const story = row.story === null ? undefined : normaliseId(row.story)
    return (
      own === wanted || (story !== undefined && (qualifyId(story, own) === wanted || own === qualifyId(story, wanted)))
    )
  }
  return runs.flatMap((run) => {
    const verdict = readTraceVerdict(project.store.objects, run)
    if (!verdict) return []
    const rows = rowsOf(verdict).filter(isWanted)
    const since = findLastChanges(project, run, rows)
    return rows.map((criterion) => ({
      run,
      verdict,
      criterion,
      since: since.get(criterion.id) ?? { run, change: null },
    }))
  })
}

function findLastChanges(project: Project, newest: Run, rows: Row[]): Map<string, Explanation['since']> {
  const { state } = project.store
  const since = new Map<string, Explanation['since']>()
  let unchanged = rows
  let later = newest
  for (let [id] = newest.parents; id !== undefined && unchanged.length > 0 && state.summaryOf(id); ) {
    const run = readRun(state.objects, id)
    ;[id] = run.parents
    if (isRevoked(project, run.id) || !run.verdict || !state.objects.has(run.verdict.hash)) continue
    // Most traces of a long history repeat the verdict before them, and reading a large one takes a while.
    if (run.verdict.hash === later.verdict?.hash) {
      later = run
      continue
    }
    const verdict = readTraceVerdict(state.objects, run)
    if (!verdict) continue
    const current = new Set(unchanged.map((row) => row.id))
    for (const change of compareCriteria(rowsOf(verdict), unchanged)) {
      if (change.after !== null && current.has(change.id)) since.set(change.id, { run: later, change })
    }
    unchanged = unchanged.filter((row) => !since.has(row.id))
    later = run
  }
  for (const row of unchanged) since.set(row.id, { run: later, change: null })
  return since
}
