import { TeaError } from '../../errors.ts'
import type { Project } from '../../store/project.ts'
import { resolveInProject } from '../../store/project-paths.ts'
import { invalidSetting, type Layer, mergeTables, readProjectLayer, type Table, tableAt } from './layers.ts'

const BASE_FILE = '_bmad/config.toml'
const CUSTOM_FILES = ['_bmad/custom/config.toml', '_bmad/custom/config.user.toml']
const LEGACY_FILE = '_bmad/tea/config.yaml'
const RETIRED_FILE = '_bmad/config.user.toml'

/** Every file that may hold configuration, whether it exists or not. */
export const CONFIGURATION_FILES = [BASE_FILE, ...CUSTOM_FILES, LEGACY_FILE, RETIRED_FILE]

const CORE_DEFAULTS = { user_name: 'User', communication_language: 'English', document_output_language: 'English' }
const CORE_KEYS = [...Object.keys(CORE_DEFAULTS), 'output_folder']
const SWITCHES = ['tea_use_playwright_utils', 'tea_use_pactjs_utils', 'tea_capability_probe']
/** The first choice is the default. */
const CHOICES = new Map([
  ['tea_pact_mcp', ['mcp', 'none']],
  ['tea_execution_mode', ['auto', 'agent-team', 'subagent', 'sequential']],
  ['test_stack_type', ['auto', 'frontend', 'backend', 'fullstack', 'mobile']],
])
const TEA_DEFAULTS = {
  ...Object.fromEntries(SWITCHES.map((key) => [key, true])),
  ...Object.fromEntries([...CHOICES].map(([key, [first]]) => [key, first])),
  test_framework: 'auto',
}

export interface Configuration {
  /** What an agent is given. Placeholders stay as they were written. */
  snapshot: { core: Table; modules: { tea: Table } }
  /** `test_artifacts`, resolved and project-relative. */
  testArtifacts: string
  /** The project files that were read, to be frozen as declared inputs. */
  files: string[]
  warnings: string[]
}

/** Reads the configuration layers. `overrides` are TEA keys set by flags; undefined ones are passed over. */
export async function loadConfiguration(project: Project, overrides: Table = {}): Promise<Configuration> {
  const files: string[] = []
  const warnings: string[] = []
  let core: Table = CORE_DEFAULTS
  let tea: Table = TEA_DEFAULTS
  const setBy = new Map<string, Layer>()
  const apply = (layer: Layer, coreKeys: Table, teaKeys: Table) => {
    core = mergeTables(core, coreKeys, layer)
    tea = mergeTables(tea, teaKeys, layer)
    for (const key of Object.keys(coreKeys)) setBy.set(`core.${key}`, layer)
    for (const key of Object.keys(teaKeys)) setBy.set(key, layer)
  }

  const base = await readProjectLayer(project, BASE_FILE, files)
  if (base) {
    const layers = [base]
    for (const file of CUSTOM_FILES) {
      const layer = await readProjectLayer(project, file, files)
      if (layer) layers.push(layer)
    }
    for (const layer of layers) apply(layer, tableAt(layer, 'core'), tableAt(layer, 'modules', 'tea'))
    warnings.push(...(await retiredKeys(project, setBy)))
  } else {
    const legacy = await readProjectLayer(project, LEGACY_FILE, files)
    const entries = Object.entries(legacy?.table ?? {}).filter(([, value]) => value !== null)
    const coreEntries = entries.filter(([key]) => CORE_KEYS.includes(key))
    if (legacy) apply(legacy, Object.fromEntries(coreEntries), Object.fromEntries(entries))
    const unread = CUSTOM_FILES.filter((file) => project.store.host.disk.lstat(`${project.root}/${file}`))
    warnings.push(...unread.map((file) => `${file} is not read, because ${BASE_FILE} does not exist.`))
  }

  for (const [name, layer] of setBy) {
    const key = name.replace(/^core\./, '')
    if (key === name) tea = { ...tea, [key]: checkedValue(layer, key, tea[key]) }
    else if (CORE_KEYS.includes(key)) checkText(layer, key, core[key], 'core')
  }
  const outputFolder = String(core.output_folder ?? '{project-root}/_bmad-output')
  tea = {
    test_artifacts: '{project-root}/_bmad-output/test-artifacts',
    ...(core.output_folder !== undefined && { test_artifacts: `${outputFolder}/test-artifacts` }),
    ...tea,
    ...Object.fromEntries(Object.entries(overrides).filter(([, value]) => value !== undefined)),
    tea_browser_automation: 'none',
  }
  const source = setBy.get('test_artifacts') ?? setBy.get('core.output_folder')
  const path = String(tea.test_artifacts)
    .trim()
    .replaceAll('{output_folder}', () => outputFolder)
  try {
    const testArtifacts = resolveArtifacts(project, path)
    return { snapshot: { core, modules: { tea } }, testArtifacts, files, warnings }
  } catch (error) {
    if (!(error instanceof TeaError) || !source || overrides.test_artifacts !== undefined) throw error
    const key = setBy.has('test_artifacts') ? 'test_artifacts' : 'output_folder'
    throw invalidSetting(source, key, `cannot be used: ${error.message.replace(/\.$/, '')}`, error.hint)
  }
}

/** Expands `{project-root}` and, given its value, `{test_artifacts}` in a path. The result is for `resolveInProject`. */
export function expandPath(project: Project, path: string, testArtifacts?: string): string {
  const artifacts = testArtifacts === undefined ? '{test_artifacts}' : `{project-root}/${testArtifacts}`
  const expanded = path.replaceAll('{test_artifacts}', () => artifacts)
  // `{project-root}/{output_folder}` names the root twice when the folder begins with it too.
  return expanded.replace(/^(\{project-root\}[\\/])+/, '$1').replaceAll('{project-root}', () => project.root)
}

function resolveArtifacts(project: Project, path: string): string {
  const [unknown] = /\{(?!project-root\})[\w-]+\}/.exec(path) ?? []
  if (!unknown) return resolveInProject(project, expandPath(project, path.replaceAll('\\', '/')))
  throw new TeaError('INVALID_CONFIGURATION', `${unknown} is not a known placeholder.`, {
    hint: 'Use {project-root}, {output_folder} or a plain path.',
  })
}

function checkedValue(layer: Layer, key: string, value: unknown): unknown {
  if (key === 'test_artifacts') return checkText(layer, key, value, 'modules.tea')
  const isSwitch = SWITCHES.includes(key)
  const choices = isSwitch ? ['true', 'false'] : CHOICES.get(key)
  if (!choices) return value
  const word = typeof value === 'object' ? '' : String(value).trim().toLowerCase()
  if (choices.includes(word)) return isSwitch ? word === 'true' : word
  const hint = `Choose one of: ${choices.join(', ')}.`
  throw invalidSetting(layer, key, `cannot be ${JSON.stringify(value)}`, hint, 'modules.tea')
}

function checkText(layer: Layer, key: string, value: unknown, section: string): string {
  const isPath = key === 'test_artifacts' || key === 'output_folder'
  if (typeof value === 'string' && !(isPath && /^\s*$|\p{Cc}/u.test(value))) return value
  const problem = isPath ? 'must be a path' : 'must be text'
  throw invalidSetting(layer, key, problem, 'Write it in quotes, on one line, with forward slashes.', section)
}

async function retiredKeys(project: Project, setBy: Map<string, Layer>): Promise<string[]> {
  try {
    const layer = await readProjectLayer(project, RETIRED_FILE, [])
    const lost = Object.keys(layer ? tableAt(layer, 'modules', 'tea') : {}).filter((key) => !setBy.has(key))
    return lost.length > 0 ? [`${RETIRED_FILE} is not read. Move ${lost.join(', ')} to ${CUSTOM_FILES[1]}.`] : []
  } catch (error) {
    // The file decides nothing, so a fault in it stops nothing.
    if (error instanceof TeaError) return [`${RETIRED_FILE} is not read.`]
    throw error
  }
}
