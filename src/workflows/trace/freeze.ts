import { TeaError } from '../../errors.ts'
import { describeAgent } from '../../run/agents/options.ts'
import type { Workflow } from '../../run/config/customisation.ts'
import type { RunSpec } from '../../run/lifecycle.ts'
import type { Masker } from '../../run/masker.ts'
import { prepareRefreeze } from '../../run/project-watch/refreeze.ts'
import type { Skill } from '../../run/skill.ts'
import { isFile } from '../../store/disk.ts'
import { type FreezeOptions, freezeProject } from '../../store/freeze.ts'
import { sha256 } from '../../store/link.ts'
import type { Project } from '../../store/project.ts'
import type { Transaction } from '../../store/transaction.ts'
import { findEntry, isFileEntry } from '../../store/tree.ts'
import { planningInputPaths } from '../../verify/criteria/test-design.ts'
import type { TraceRequest } from '../../verify/trace/request.ts'
import { documentsIn, findIgnoredFolders, testDesignsIn } from './ignored-documents.ts'
import type { Settings, TraceOptions } from './options.ts'
import { checkDestinations, identifyScope } from './scope.ts'

export interface FrozenTrace extends RunSpec {
  request: TraceRequest
  /** How to freeze the same files again after an agent ran. */
  freezing: FreezeOptions & { declared: string[] }
  /** Null for `builtin`. */
  instructions: { skill: Skill; workflow: Workflow } | null
  masker(): Promise<Masker>
}

/** Settles the scope and the request, and stores the project with every input, ignored or not. */
export async function freezeTrace(
  project: Project,
  transaction: Transaction,
  settings: Settings,
  onFreeze: TraceOptions['onFreeze'],
): Promise<FrozenTrace> {
  const { agent, configuration, junit } = settings
  const { artifactRoot, liveResults, waiverRegister, mapping, testDirs } = settings.request
  const [ignoredFolders, { target, document }] = await Promise.all([
    findIgnoredFolders(project, settings.target),
    identifyScope(project, settings),
  ])
  const loaded =
    agent.name === 'builtin' && agent.skillRoot === undefined ? null : await loadInstructions(project, settings)
  const epics = [...new Set(document?.criteria.flatMap(({ epic }) => epic ?? []))]
  const files = [
    ...[settings.target ?? [], liveResults, waiverRegister, mapping?.file ?? []].flat(),
    ...configuration.files,
    ...(loaded?.files ?? []),
    ...planningInputPaths(artifactRoot, target, epics),
    // Which epics a project has is known only once it is frozen.
    ...(document ? [] : testDesignsIn(project, artifactRoot)),
  ]
  checkDestinations(project, artifactRoot, target.runKey, [...files, ...junit])

  const declared = [...new Set([...files, ...testDirs])].filter((path) => path !== '')
  const freezing = { declared: [...declared, ...documentsIn(project, ignoredFolders)], omit: junit }
  let fileCount = 0
  const refreeze = agent.name === 'builtin' || agent.name === 'none' ? undefined : prepareRefreeze(project)
  const frozen = await freezeProject(project, transaction, {
    ...freezing,
    ...refreeze?.remember,
    onFile(path, entry, stat) {
      refreeze?.remember.onFile(path, entry, stat)
      onFreeze?.(++fileCount)
    },
  })
  for (const path of files) {
    if (!isFile(project.store.host.disk.lstat(`${project.root}/${path}`))) continue
    const entry = findEntry(transaction.objects, frozen.tree, path)
    if (isFileEntry(entry)) continue
    // To go on without it would be to judge as if it were absent.
    throw new TeaError(
      'INPUT_NOT_KEPT',
      `${path} cannot be an input, because ${entry ? 'it looks like a credential file' : 'snapshots leave it out'}.`,
      {
        hint: entry ? 'Take the key out of it, or rename it.' : 'Move it to an ordinary folder of the project.',
        file: path,
      },
    )
  }

  let made: Promise<Masker> | undefined
  const masker = () => {
    made ??= import('../../run/secrets.ts').then(({ projectMasker }) =>
      projectMasker(project, { withheld: frozen.withheld, passed: agent.envPass, args: agent.args }),
    )
    return made
  }
  const { runKey: key, ...scope } = target
  const request: TraceRequest = {
    scope: { ...scope, key },
    ...settings.request,
    declared,
    ignoredFolders,
    agent: agent.name === 'builtin' ? { name: agent.name, model: null } : describeAgent(agent, await masker()),
    skill: loaded && sha256(JSON.stringify([loaded.skill.digest(), loaded.workflow])),
  }
  return {
    kind: 'trace',
    key,
    request,
    input: frozen.tree,
    freezing: { ...freezing, ...refreeze?.again },
    instructions: agent.name === 'builtin' ? null : loaded,
    masker,
  }
}

async function loadInstructions(project: Project, { agent, configuration }: Settings) {
  const [{ resolveSkill }, { loadCustomisation }] = await Promise.all([
    import('../../run/skill.ts'),
    import('../../run/config/customisation.ts'),
  ])
  const skill = resolveSkill(project, 'trace', agent.skillRoot)
  const { workflow, files } = await loadCustomisation(project, {
    workflow: 'trace',
    skillRoot: skill.root,
    configuration,
  })
  // The facts enter the hash that judgements are kept under, which must be the same in any checkout.
  const facts = workflow.persistent_facts.map((fact) => fact.replaceAll(`${project.root}/`, '{project-root}/'))
  return { skill, workflow: { ...workflow, persistent_facts: facts }, files }
}
