import assert from 'node:assert/strict'
import { symlinkSync } from 'node:fs'
import { test } from 'node:test'
import { loadConfiguration } from '../../src/run/config/configuration.ts'
import { loadCustomisation } from '../../src/run/config/customisation.ts'
import { open, tempFolder } from '../support/project.ts'

const configure = async (files, overrides) => loadConfiguration(await open(tempFolder(files)), overrides)

async function customise(files, options = {}) {
  const project = await open(tempFolder(files))
  const configuration = await loadConfiguration(project)
  return loadCustomisation(project, {
    workflow: 'framework',
    skillRoot: `${project.root}/skill`,
    configuration,
    ...options,
  })
}

test('a project with no configuration gets the defaults', async () => {
  const { snapshot, testArtifacts, files, warnings } = await configure({})
  assert.deepEqual([testArtifacts, files, warnings], ['_bmad-output/test-artifacts', [], []])
  assert.deepEqual(snapshot.core, {
    user_name: 'User',
    communication_language: 'English',
    document_output_language: 'English',
  })
  assert.equal(snapshot.modules.tea.tea_use_pactjs_utils, true)
  assert.equal(snapshot.modules.tea.tea_pact_mcp, 'mcp')
})

test('later layers and flags win, lists join, and keyed tables are replaced in place', async () => {
  const { snapshot, testArtifacts, files, warnings } = await configure(
    {
      '_bmad/config.toml':
        '\ufeff[core]\r\noutput_folder = "{project-root}/out"\r\n[modules.tea]\r\ntags = ["a"]\r\ntea_browser_automation = "cli"\r\nrules = [{code="x", n=1, old=true}, {code="y", n=2}]\r\n',
      '_bmad/custom/config.toml':
        '[modules.tea]\ntags = ["b"]\nrules = [{code="z", n=4}, {code="x", n=3}]\ntest_stack_type = "mobile"\ntest_artifacts = "{project-root}/{output_folder}/qa"',
      '_bmad/custom/config.user.toml': '[modules.tea]\ntest_stack_type = " Backend "\ntea_capability_probe = "False"',
      '_bmad/config.user.toml': '[modules.tea]\ntea_pact_mcp = "none"',
      '_bmad/tea/config.yaml': 'user_name: unread',
    },
    { tea_use_pactjs_utils: false, tea_use_playwright_utils: undefined },
  )
  const tea = JSON.parse(JSON.stringify(snapshot.modules.tea))
  assert.deepEqual(tea.tags, ['a', 'b'])
  assert.deepEqual(tea.rules, [
    { code: 'x', n: 3 },
    { code: 'y', n: 2 },
    { code: 'z', n: 4 },
  ])
  assert.deepEqual(
    [tea.test_stack_type, tea.tea_capability_probe, tea.tea_use_pactjs_utils, tea.tea_use_playwright_utils],
    ['backend', false, false, true],
  )
  assert.deepEqual([tea.tea_browser_automation, tea.tea_pact_mcp, snapshot.core.user_name], ['none', 'mcp', 'User'])
  assert.equal(testArtifacts, 'out/qa')
  assert.equal(files.length, 3)
  assert.match(warnings[0], /Move tea_pact_mcp to/)
})

test('the legacy file is read when there is no TOML, even if it is empty', async () => {
  const legacy = 'user_name: Team\noutput_folder: docs\ntest_artifacts:\ntea_use_pactjs_utils: "false"\n'
  const { snapshot, testArtifacts } = await configure({ '_bmad/tea/config.yaml': legacy })
  assert.deepEqual([snapshot.core.user_name, snapshot.modules.tea.tea_use_pactjs_utils], ['Team', false])
  assert.equal(testArtifacts, 'docs/test-artifacts')
  assert.deepEqual((await configure({ '_bmad/tea/config.yaml': '' })).files, ['_bmad/tea/config.yaml'])
})

test('each fault names its file and line', async () => {
  for (const [file, text, line, message] of [
    ['_bmad/config.toml', '[core]\nuser_name = unquoted\n', 2, /config.toml:2/],
    ['_bmad/config.toml', '\nmodules = 3\n', 2, /must be a table/],
    ['_bmad/config.toml', '[modules.x]\ntea_pact_mcp = 1\n[modules.tea]\ntea_pact_mcp = "yes"\n', 4, /cannot be "yes"/],
    ['_bmad/config.toml', '[core]\nuser_name = 3', 2, /must be text/],
    ['_bmad/config.toml', '[modules.tea]\ntest_artifacts = "../elsewhere"', 2, /outside the project/],
    ['_bmad/config.toml', '[modules.tea]\ntest_artifacts = "{planning}/x"', 2, /\{planning\} is not a known/],
    ['_bmad/config.toml', '[modules.tea]\ntest_artifacts = " "', 2, /must be a path/],
    ['_bmad/tea/config.yaml', 'a: 1\na: 2\n', 2, /unique/],
    ['_bmad/tea/config.yaml', 'a: 1\ntest_artifacts: {project-root}/x\n', 2, /config.yaml:2/],
    ['_bmad/config.toml', '[core]\nuser_name =\u00a0"a"', 2, /no-break space/],
    ['_bmad/tea/config.yaml', '- a\n', 1, /keys and values/],
  ]) {
    await assert.rejects(configure({ [file]: text }), { code: 'INVALID_CONFIGURATION', file, line, message })
  }
})

test('a settings file reads the same with any line ending', async () => {
  for (const end of ['\n', '\r\n', '\r']) {
    const { testArtifacts } = await configure({ '_bmad/tea/config.yaml': `user_name: A${end}test_artifacts: qa${end}` })
    const toml = await configure({ '_bmad/config.toml': `[modules.tea]${end}test_artifacts = "qa"${end}` })
    assert.deepEqual([testArtifacts, toml.testArtifacts], ['qa', 'qa'])
  }
})

test('a settings file that links outside the project is refused', async () => {
  const root = tempFolder({ '_bmad/keep': '' })
  symlinkSync(`${tempFolder({ 'c.toml': '' })}/c.toml`, `${root}/_bmad/config.toml`)
  await assert.rejects(loadConfiguration(await open(root)), { code: 'PATH_OUTSIDE_PROJECT' })
})

test('customisations merge by level, under either name, and the phases stay apart', async () => {
  const { workflow, ci, files } = await customise({
    'skill/customize.toml': '[workflow]\nactivation_steps_prepend = ["skill"]\non_complete = "first"',
    '_bmad/custom/bmad-tea-framework.toml': '[workflow]\nactivation_steps_prepend = ["team"]\nci_platform = "Jenkins"',
    '_bmad/custom/bmad-testarch-framework.toml': '[workflow]\nactivation_steps_prepend = ["team"]',
    '_bmad/custom/bmad-testarch-ci.toml': '[workflow]\nactivation_steps_append = ["old ci"]',
    '_bmad/custom/bmad-tea-framework.user.toml':
      '[workflow]\non_complete = "last"\n[workflow.ci]\nactivation_steps_append = ["user"]',
  })
  const empty = { activation_steps_prepend: [], activation_steps_append: [], persistent_facts: [], on_complete: '' }
  assert.deepEqual(workflow, { ...empty, activation_steps_prepend: ['skill', 'team'], on_complete: 'last' })
  assert.deepEqual(ci, { ...empty, activation_steps_append: ['old ci', 'user'], ci_platform: 'jenkins' })
  assert.equal(files.length, 4)
  const fromModule = await customise({ '_bmad/tea/config.yaml': 'ci_platform: gitlab-ci' })
  assert.equal(fromModule.ci.ci_platform, 'gitlab-ci')
})

test('rival values and hooks that are not text are refused', async () => {
  const rivals = {
    '_bmad/custom/bmad-tea-framework.toml': '[workflow]\non_complete = "a"',
    '_bmad/custom/bmad-testarch-framework.toml': '[workflow]\non_complete = "b"',
  }
  await assert.rejects(customise(rivals), {
    line: 2,
    message: /another value in _bmad\/custom\/bmad-tea-framework.toml/,
  })
  const hooks = { '_bmad/custom/bmad-tea-framework.toml': '[workflow]\nactivation_steps_append = [1]' }
  await assert.rejects(customise(hooks), { line: 2, message: /list of strings/ })
})

test('a file: fact becomes its files, and never a credential file', async () => {
  const withFact = (fact) =>
    customise(
      {
        '_bmad/custom/bmad-testarch-trace.toml': `[workflow]\npersistent_facts = ["plain", "${fact}"]`,
        'docs/b.md': 'B',
        'docs/.hidden/a.md': 'A',
        'node_modules/x/c.md': 'C',
        '.env': 'TOKEN=1',
      },
      { workflow: 'trace' },
    )
  const { workflow, files } = await withFact('file:{project-root}/**/*.md')
  assert.deepEqual(workflow.persistent_facts, ['plain', 'From docs/.hidden/a.md:\nA', 'From docs/b.md:\nB'])
  assert.deepEqual(files.slice(1), ['docs/.hidden/a.md', 'docs/b.md'])
  await assert.rejects(withFact('file:docs/*.txt'), { line: 2, message: /matches no file/ })
  await assert.rejects(withFact('file:../*'), { message: /outside the project/ })
  await assert.rejects(withFact('file:*'), { message: /credential file .env/ })
})
