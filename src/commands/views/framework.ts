import { patchOf } from '../../store/patch.ts'
import { diffTrees } from '../../store/tree-diff.ts'
import { readSetupVerdict } from '../../verify/framework/verdict.ts'
import { setupText } from '../framework-text.ts'
import { patchText } from '../patch-text.ts'
import type { RunView } from '../run-view.ts'
import { green, oneLine, red } from '../text.ts'

export default {
  show({ store: { objects } }, run) {
    const verdict = readSetupVerdict(objects, run)
    if (!verdict || !run.after) return ''
    const changed = new Set(verdict.changes.map(({ path }) => path))
    const files = [...diffTrees(objects, run.input, run.after)].filter(({ path }) => changed.has(path))
    return [setupText(verdict), ...files.map((file) => patchText(patchOf(objects, file)))].join('\n\n')
  },

  compare({ store: { objects } }, before, after) {
    const [was = [], is = []] = [before, after].map((run) =>
      readSetupVerdict(objects, run)?.issues.map(({ message }) => message),
    )
    const issues = {
      resolved: was.filter((each) => !is.includes(each)),
      raised: is.filter((each) => !was.includes(each)),
    }
    const lines = [
      ...issues.resolved.map((each) => `${green('resolved')} ${oneLine(each)}`),
      ...issues.raised.map((each) => `${red('new')}      ${oneLine(each)}`),
    ]
    return { data: { issues }, text: lines.join('\n') }
  },

  async execution(project, run) {
    const { verification = [] } = readSetupVerdict(project.store.objects, run) ?? {}
    const { readCase } = await import('../../verify/framework/judge.ts')
    const { contractList } = await import('../../verify/framework/journal.ts')
    const journal =
      verification.length > 0 ? readCase({ ...run, objects: project.store.objects })?.facts.journal : undefined
    const around = (key: string) => (journal ? contractList(journal, key) : [])
    return {
      commands: [
        ...around('service_commands'),
        ...verification.map(({ command }) => command),
        ...around('service_stop_commands'),
      ],
      run: async (folder) =>
        (await import('../../workflows/framework/execute.ts')).executeAgain(project, run, verification, folder),
    }
  },
} satisfies RunView
