import { isDeepStrictEqual } from 'node:util'
import type { Project } from '../../store/project.ts'
import type { Configuration } from './configuration.ts'
import { invalidSetting, type Layer, mergeTables, readLayer, readProjectLayer, type Table, tableAt } from './layers.ts'

const CI_PLATFORMS = ['github-actions', 'gitlab-ci', 'azure-devops', 'jenkins', 'circle-ci', 'harness'] as const

const LISTS = ['activation_steps_prepend', 'activation_steps_append', 'persistent_facts'] as const

/** The hooks and facts of one phase. Other keys pass through. */
export interface Workflow extends Table {
  activation_steps_prepend: string[]
  activation_steps_append: string[]
  /** Each `file:` fact is replaced by one fact for each file, with its path and content. */
  persistent_facts: string[]
  on_complete: string
}

export interface Customisation {
  workflow: Workflow
  /** Empty for a trace. Its platform is `auto` or one of `CI_PLATFORMS`. */
  ci: Workflow & { ci_platform: string }
  /** The project files that were read, to be frozen as declared inputs. */
  files: string[]
}

export interface CustomisationOptions {
  workflow: 'trace' | 'framework'
  /** Absolute. Its `customize.toml` is the lowest layer. */
  skillRoot?: string | undefined
  configuration: Configuration
  /** The phases whose `file:` facts are read; both by default. The other's are left as they were written. */
  phases?: readonly ('framework' | 'ci')[]
}

/** What one file says about one phase. */
interface Contribution {
  layer: Layer
  phase: 'workflow' | 'ci'
  table: Table
}

/** Merges the skill's defaults, the team's file and the user's file. */
export async function loadCustomisation(project: Project, options: CustomisationOptions): Promise<Customisation> {
  const { workflow: name, skillRoot, configuration, phases = ['framework', 'ci'] } = options
  const files: string[] = []
  const levels: Contribution[][] = []
  const skillFile = `${skillRoot}/customize.toml`
  if (skillRoot !== undefined && project.store.host.disk.lstat(skillFile)) {
    levels.push(contributionsOf(await readLayer(project, skillFile, skillFile), name))
  }
  for (const ending of ['.toml', '.user.toml']) {
    const level: Contribution[] = []
    for (const subject of name === 'framework' ? ['framework', 'ci'] : ['trace']) {
      for (const stem of ['bmad-tea', 'bmad-testarch']) {
        const layer = await readProjectLayer(project, `_bmad/custom/${stem}-${subject}${ending}`, files)
        if (layer) level.push(...contributionsOf(layer, subject))
      }
    }
    levels.push(withoutRepeats(level))
  }

  const resolve = async (phase: Contribution['phase'], readsFacts: boolean): Promise<Workflow> => {
    let merged: Table = { ...Object.fromEntries(LISTS.map((key) => [key, []])), on_complete: '' }
    for (const { layer, table } of levels.flat().filter((each) => each.phase === phase)) {
      const facts = (table.persistent_facts ?? []) as string[]
      const expanded =
        readsFacts && facts.length > 0
          ? await (await import('./facts.ts')).expandFacts(project, facts, { layer, configuration, files })
          : facts
      merged = mergeTables(merged, { ...table, persistent_facts: expanded }, layer)
    }
    return merged as Workflow
  }
  const workflow = await resolve('workflow', phases.includes('framework'))
  const ci = await resolve('ci', phases.includes('ci'))
  const platform = [ci.ci_platform, configuration.snapshot.modules.tea.ci_platform]
    .map(wordOf)
    .find((word) => CI_PLATFORMS.some((known) => known === word))
  return { workflow, ci: { ...ci, ci_platform: platform ?? 'auto' }, files: [...new Set(files)] }
}

function contributionsOf(layer: Layer, subject: string): Contribution[] {
  const { ci: _, ci_platform, ...workflow } = tableAt(layer, 'workflow')
  const platform = ci_platform === undefined ? {} : { ci_platform }
  if (subject === 'trace') return [checked({ layer, phase: 'workflow', table: workflow })]
  return [
    checked({ layer, phase: subject === 'ci' ? 'ci' : 'workflow', table: workflow }),
    checked({ layer, phase: 'ci', table: { ...platform, ...tableAt(layer, 'workflow', 'ci') } }),
  ]
}

function checked(contribution: Contribution): Contribution {
  const { layer, table, phase } = contribution
  const refuse = (key: string, problem: string, hint: string) =>
    invalidSetting(layer, key, problem, hint, phase === 'ci' ? 'workflow.ci' : 'workflow')
  for (const key of LISTS) {
    const list = table[key] ?? []
    if (Array.isArray(list) && list.every((item) => typeof item === 'string')) continue
    throw refuse(key, 'must be a list of strings', `Write ${key} = ["…"].`)
  }
  if (typeof (table.on_complete ?? '') !== 'string') {
    throw refuse('on_complete', 'must be one string', 'Write on_complete = "…".')
  }
  const platforms = ['auto', ...CI_PLATFORMS]
  if (!platforms.includes(wordOf(table.ci_platform ?? 'auto'))) {
    const hint = `Choose one of: ${platforms.join(', ')}.`
    throw refuse('ci_platform', `cannot be ${JSON.stringify(table.ci_platform)}`, hint)
  }
  return contribution
}

/** Files of one level are the same settings under different names: an equal value counts once, another is refused. */
function withoutRepeats(level: Contribution[]): Contribution[] {
  return level.map(({ layer, phase, table }, index) => {
    const isNew = ([key, value]: [string, unknown]) => {
      const rival = level.slice(0, index).find((each) => each.phase === phase && key in each.table)
      if (!rival || isDeepStrictEqual(rival.table[key], value)) return !rival
      throw invalidSetting(layer, key, `has another value in ${rival.layer.file}`, 'Keep it in one of the two files.')
    }
    return { layer, phase, table: Object.fromEntries(Object.entries(table).filter(isNew)) }
  })
}

const wordOf = (value: unknown) => (typeof value === 'string' ? value.trim().toLowerCase() : '')
