import type { Diagnostic } from '../../envelope.ts'
import type { Context } from '../../verify/tavo/context.ts'
import { finding, isError } from '../../verify/tavo/diagnostic.ts'

export const MAX_SUMMARY_BYTES = 8192

const FOCUS_LIMITS: Record<string, number> = { layouts: 8, exports: 16 }
const FOCUS_KEYS = ['path', 'name', 'file', 'params', 'layouts', 'exports', 'hasLoader', 'hasAction', 'sha256']

interface Summary {
  data: unknown
  diagnostics: Diagnostic[]
}

/** Cuts a summary until it `fits`, and marks the cut. Errors are kept before warnings, so a cut never makes it `ok`. */
export function fitSummary(data: Context, all: Diagnostic[], fits: (summary: Summary) => boolean): Summary {
  const usual = { data, diagnostics: all.length > 10 ? marked(all, 9, []) : all }
  if (fits(usual)) return usual

  const focus = Object.entries(data.focus ?? {})
    .filter(([key]) => FOCUS_KEYS.includes(key))
    .map(([key, value]) => [key, Array.isArray(value) ? value.slice(0, FOCUS_LIMITS[key]) : value])
  const shortened = {
    ...data,
    focus: data.focus && Object.fromEntries(focus),
    api: data.api.slice(0, 2).map(({ tasks: _, ...card }) => card),
    recipes: data.recipes.slice(0, 2),
  }
  const brief = { data: shortened, diagnostics: marked(all, 3, ['api', 'recipes', ...(data.focus ? ['focus'] : [])]) }
  if (fits(brief)) return brief

  const { framework, protocolVersion, task, target } = data
  const exceeded = finding('agent-context-budget-exceeded', `No summary of this fits in ${MAX_SUMMARY_BYTES} bytes.`, {
    suggestedFix: 'Pass --detail full, or use `tavo inspect`.',
  })
  const echoed = target !== null && target.length > 1000 ? `${target.slice(0, 1000)}…` : target
  return { data: { framework, protocolVersion, task, target: echoed }, diagnostics: [exceeded] }
}

function marked(all: Diagnostic[], count: number, shortened: string[]): Diagnostic[] {
  const kept = [...all.filter(isError), ...all.filter((each) => !isError(each))].slice(0, count)
  const omittedDiagnostics = all.length - kept.length
  const cuts = [
    omittedDiagnostics > 0 && `${omittedDiagnostics} of ${all.length} diagnostics were left out`,
    shortened.length > 0 && `these were shortened: ${shortened.join(', ')}`,
  ]
  const message = `The summary was truncated: ${cuts.filter(Boolean).join(', and ')}.`
  const mark = finding('agent-context-truncated', message, { suggestedFix: 'Pass --detail full for all of it.' })
  return [...kept, { ...mark, omittedDiagnostics, shortened }]
}
