import * as v from 'valibot'
import { TeaError } from '../errors.ts'
import { push } from '../maps.ts'
import { parseJson } from '../parse.ts'
import type { Hash } from '../store/link.ts'
import { type RunSummary, readRun } from '../store/manifest.ts'
import { TraceVerdictSchema } from '../verify/trace/verdict.ts'
import type { History, TrendPoint } from './model.ts'
import type { Reader } from './reader.ts'

const MAX_TREND_POINTS = 50
const MAX_REPORTED_RUNS = 200
const CoverageSchema = v.pick(TraceVerdictSchema, ['coverage'])

/** Runs by scope. With `only`, just the scopes of those runs, and only their newest runs besides. */
export function historyOf(reader: Reader, only?: Set<Hash>): History {
  const scopes = [...scopesOf(reader)]
    .filter(([, runs]) => !only || runs.some(({ run }) => only.has(run.hash)))
    .map(([name, runs]) => ({
      name: reader.remark(name),
      runCount: runs.length,
      runs: runs
        .filter(({ run }, index) => !only || index < MAX_REPORTED_RUNS || only.has(run.hash))
        .map((summary) => reader.line(summary.run.hash, summary, summary.origin)),
      hasTrend: runs.some(isCompletedTrace),
    }))
  return { scopes }
}

/** The coverage of the newest traces in the scope of a run. Only numbers are taken from them. */
export function trendOf(reader: Reader, id: Hash): TrendPoint[] {
  const { objects } = reader.project.store
  const runs = [...scopesOf(reader).values()].find((each) => each.some(({ run }) => run.hash === id)) ?? []
  const pointOf = (summary: RunSummary): TrendPoint[] => {
    const { id, time, verdict } = reader.line(summary.run.hash, summary, summary.origin)
    try {
      const link = readRun(objects, id).verdict
      const bucket = link && parseJson(CoverageSchema, objects.read(link), 'verdict.json').coverage.overall
      return bucket && bucket.total > 0 ? [{ id, time, verdict, ...bucket }] : []
    } catch (error) {
      // A verdict that is purged or damaged has no point. Its own page says why.
      if (error instanceof TeaError) return []
      throw error
    }
  }
  return runs.filter(isCompletedTrace).slice(0, MAX_TREND_POINTS).flatMap(pointOf).reverse()
}

/** Projects in one repository share a store, and may use the same keys. */
function scopesOf({ project }: Reader): Map<string, RunSummary[]> {
  const scopes = new Map<string, RunSummary[]>()
  for (const summary of project.store.state.history()) {
    const folder = summary.workspace.split('/')[1] ?? project.scopes.project
    const place = folder === project.scopes.project ? '' : ` in ${folder.replaceAll('%2F', '/') || 'the top folder'}`
    const name = `${summary.kind}/${summary.key}${place}`
    push(scopes, name, summary)
  }
  return scopes
}

function isCompletedTrace({ kind, status }: RunSummary): boolean {
  return kind === 'trace' && status === 'completed'
}
