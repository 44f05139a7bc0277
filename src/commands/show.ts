import * as v from 'valibot'
import { parseJson } from '../parse.ts'
import { readUnjudgedReason } from '../run/descriptions.ts'
import { toCid } from '../store/cid.ts'
import { type Link, shortId } from '../store/link.ts'
import { type Run, runLink } from '../store/manifest.ts'
import type { Project } from '../store/project.ts'
import { resolveRev } from '../store/revs.ts'
import { labelsOf } from '../store/run-labels.ts'
import { loadView } from './run-view.ts'
import { storeCommand } from './store-command.ts'
import { cyan, dim, formatTime, verdictWord } from './text.ts'
import { table } from './text-table.ts'

export default storeCommand({
  usage: '[rev]',
  options: {},
  examples: ['show latest', 'show published/trace/epic-4 --json'],
  async run({ flags, positionals: [rev = 'latest'], openProject }) {
    const project = await openProject()
    const { objects, state } = project.store
    const run = await resolveRev(project, rev)
    const readJson = (link: Link | null, name: string) =>
      link && !objects.isPurged(link.hash) ? parseJson(v.unknown(), objects.read(link), name) : null
    const labels = labelsOf(project)(run.id)
    const origin = state.summaryOf(run.id)?.origin
    const cid = toCid(runLink(run.id)).toString()
    const rows = [
      ['run', cyan(run.id)],
      ['cid', cid],
      ['scope', `${run.kind}/${run.key}`],
      ['status', [run.status, run.outcome].flatMap((word) => (word ? verdictWord(word) : [])).join(', ')],
      ['time', formatTime(run.time)],
      ['revision', run.revision ?? ''],
      ['parent', run.parents.map(shortId).join(', ')],
      ['rests on', run.uses.map(({ hash }) => shortId(hash)).join(', ')],
      ['attempts', run.attempts.length > 0 ? String(run.attempts.length) : ''],
      ['known as', labels.join(', ')],
      ['origin', origin === 'local' ? '' : (origin ?? '')],
    ]
    const heading = table(rows.flatMap(([name = '', value]) => (value ? [[dim(name), value]] : [])))
    const body = flags.json ? '' : await describe(project, run)
    const stored = flags.json && {
      request: readJson(run.request, 'request.json'),
      verdict: readJson(run.verdict, 'verdict.json'),
    }
    return {
      data: { run: run.id, ...run, cid, origin, labels, ...stored },
      text: () => `${heading}\n\n${body}`.trimEnd(),
    }
  },
})

async function describe(project: Project, run: Run): Promise<string> {
  const { objects } = project.store
  if ([run.request, run.verdict].some((link) => link && objects.isPurged(link.hash))) return 'Its details were purged.'
  if (run.rules !== null) return (await loadView(run.kind)).show(project, run)
  return readUnjudgedReason(objects, run)
}
