import { ROOT, UNKNOWN } from '../test-commands/call.ts'
import { malformed, type Sources, type Value } from './document.ts'
import { isNever } from './expression.ts'
import { type Obstacle, obstacleAt, type Step } from './step.ts'

export function readHarness(sources: Sources, root: Value): Step[] {
  function read(list: Value, job: string, outer: Obstacle | undefined, depth: number): Step[] {
    return list.items.flatMap((item): Step[] => {
      sources.spend(item, depth)
      if (item.get('parallel').exists) return read(item.get('parallel'), job, outer, depth + 1)
      const node = item.get('stage').or(item.get('stepGroup')).or(item.get('step'))
      const obstacle = outer ?? obstacleOf(node)
      const name = item.get('stage', 'identifier').or(item.get('stage', 'name')).text ?? job
      const steps = node.get('spec', 'execution', 'steps').or(node.get('steps'))
      if (steps.exists) return read(steps, name, obstacle, depth + 1)
      const run = node.get('spec', 'command')
      const shell = node.get('spec', 'shell').text ?? 'Sh'
      if (!/^(Run|Test)$/.test(node.get('type').text ?? '') || run.text === undefined || shell === 'Python') return []
      const script = run.text.replace(/<\+[^<>\n]*>/g, UNKNOWN).replace(/(?<=\s)\/harness\b/g, ROOT)
      return [
        {
          job,
          script,
          places: run.places,
          folder: '',
          env: { CI: 'true', ...node.get('spec', 'envVariables').texts() },
          errexit: /^(Sh|Bash)$/.test(shell),
          pipefail: false,
          obstacle,
        },
      ]
    })
  }
  const stages = root.get('pipeline', 'stages')
  if (!stages.exists) throw malformed(stages, 'The file has no pipeline.stages.')
  return read(stages, '', undefined, 0)
}

function obstacleOf(node: Value): Obstacle | undefined {
  const when = node.get('when')
  if (isNever(when.get('condition').text) || when.get('stageStatus').or(when.get('pipelineStatus')).text === 'Failure')
    return obstacleAt(when, 'this condition never holds in a healthy run')
  const ignoring = node.get('failureStrategies').items.find((strategy) => {
    const action = strategy.get('onFailure', 'action')
    return /^(Ignore|MarkAsSuccess)$/.test(
      action.get('spec', 'onRetryFailure', 'action', 'type').or(action.get('type')).text ?? '',
    )
  })
  return ignoring && obstacleAt(ignoring, 'a failure strategy ignores its failure')
}
