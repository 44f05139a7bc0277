import { spawnSync } from 'node:child_process'
import { quote } from '../../../verify/test-commands/call.ts'
import { isHelperPath } from '../../../verify/tests/test-paths.ts'
import { statOf } from '../paths.ts'
import { byDepth, isHarmless, sampleCalls } from './harmless.ts'
import {
  type FirstTest,
  foldersOf,
  PINNED_NOTE,
  PROBE_NOTE,
  type Stack,
  type Survey,
  unsupported,
  unusedPath,
} from './stack.ts'

const PYTHON_VERSION = '3.12'
const MAX_FILES = 200
const MANIFEST = /^(pyproject\.toml|setup\.(py|cfg)|pytest\.ini|tox\.ini|Pipfile|requirements[\w.-]*\.txt)$/
const MODULE =
  /^(?!(setup|noxfile|manage)\.py|(docs?|examples?|scripts?)\/|.*__main__)([A-Za-z_]\w*\/)*[A-Za-z_]\w*\.py$/
const DEFINITION = /^def (\w+)\(([^)]*)\)[^:\n]*:(.*(?:\n(?:[ \t].*)?$)*)/gm
/** A top-level statement that does something when the module is imported. A private helper only fills its tables. */
const ACTION = /^(?!def |class |if __name__|_\w+\()([\w.]+\(|(while|for|with|raise)\b|\w+ *= *(input|open)\()/m

export const python: Stack = {
  language: 'python',
  source: /\.py$/,
  frameworks: ['pytest', 'unittest'],
  isPresent: ({ paths }) => paths.some((path) => MANIFEST.test(path) || /^((src\/)?\w+\/|src\/)?\w+\.py$/.test(path)),

  plan(survey, tests) {
    const { paths, text, project, wanted } = survey
    const manifests = paths.filter((path) => MANIFEST.test(path))
    const needsPytest =
      paths.some((path) => /(^|\/)(conftest\.py|pytest\.ini)$/.test(path)) ||
      manifests.some((path) => /\bpytest\b/.test(text(path))) ||
      [...new Set(tests.map(({ file }) => file))].some((file) =>
        /^(import|from) pytest|^(async )?def test|^class Test\w*:/m.test(text(file)),
      )
    const framework = wanted === 'pytest' || (wanted !== 'unittest' && needsPytest) ? 'pytest' : 'unittest'
    const isInSrc = paths.some((path) => /^src\/.*\.py$/.test(path)) && !paths.includes('src/__init__.py')
    const firstTest = tests.length > 0 ? undefined : firstTestOf(survey, framework, isInSrc)
    const testFolders = foldersOf(firstTest ? [{ file: firstTest.path }] : tests)

    const discover = (folder: string) =>
      quote([
        'unittest',
        'discover',
        '-s',
        folder || '.',
        ...(paths.includes(`${folder}/__init__.py`) && !folder.startsWith('src/') ? ['-t', '.'] : []),
      ])
    const modules = framework === 'pytest' ? ['pytest'] : testFolders.map(discover)
    const commandOf = (program: string) =>
      modules.map((each) => `${isInSrc ? 'PYTHONPATH=src ' : ''}${program} -m ${each}`).join(' && ')
    const canRun = (program: string) =>
      spawnSync(program, ['-I', '-c', `import ${framework}`], { cwd: project.root, env: project.env, timeout: 30_000 })
        .status === 0
    const own = ['.venv/bin/python', 'venv/bin/python'].find((path) => statOf(project, path))
    const program = own ?? ['python3', 'python'].find(canRun) ?? 'python3'

    const isPackage = /^\[(project|tool\.poetry)\]/m.test(text('pyproject.toml')) || paths.includes('setup.py')
    const extra = /^(tests?|testing|dev) *= *\[/m.exec(
      text('pyproject.toml').split('[project.optional-dependencies]')[1]?.split(/^\[/m)[0] ?? '',
    )?.[1]
    const packages = [
      ...manifests
        .filter((path) => /^requirements([-_.](dev|tests?))?\.txt$/.test(path))
        .flatMap((path) => ['-r', path]),
      ...(isPackage ? ['-e', extra ? `.[${extra}]` : '.'] : []),
      ...(framework === 'pytest' ? ['pytest'] : []),
    ]
    const version = /^\d+\.\d+(\.\d+)?/.exec(text('.python-version'))?.[0] ?? PYTHON_VERSION
    return {
      language: 'python',
      framework,
      command: commandOf(program),
      ciCommand: commandOf(own ? 'python3' : program),
      configPaths: manifests,
      testFolders,
      firstTest,
      ignored: ['__pycache__/'],
      install: packages.length > 0 ? [quote(['python3', '-m', 'pip', 'install', ...packages])] : [],
      githubSetup: [{ uses: 'actions/setup-python@v5', with: { 'python-version': version } }],
      image: `python:${version}`,
    }
  },
}

function firstTestOf(survey: Survey, framework: string, isInSrc: boolean): FirstTest {
  const candidates = byDepth(survey.paths.filter((path) => MODULE.test(path) && !isHelperPath(path))).slice(
    0,
    MAX_FILES,
  )
  const subjects = candidates.flatMap((path) => {
    const text = survey.text(path).replaceAll('\r\n', '\n')
    const routines = Array.from(text.matchAll(DEFINITION), ([, name = '', parameters = '', body = '']) => ({
      name,
      parameters,
      body,
    }))
    const names = Array.from(text.matchAll(/^(?:def|class) ([A-Za-z]\w*)/gm), ([, name]) => `subject.${name}`)
    const calls = routines
      .filter((each) => !each.name.startsWith('_') && isHarmless(each, routines))
      .slice(0, 10)
      .flatMap(({ name, parameters }) => {
        const required = parameters
          .replace(/\[[^\]]*\]/g, '')
          .split(',')
          .filter((each) => /^\s*\w[^=]*$/.test(each))
        return sampleCalls(`subject.${name}`, required.length)
      })
    return names.length === 0 || ACTION.test(text.replace(/"""[\s\S]*?"""/g, '')) ? [] : { path, names, calls }
  })
  const subject = subjects.find(({ calls }) => calls.length > 0) ?? subjects[0]
  if (!subject) throw unsupported('no module defines a function and is safe to import in a first test')
  const module = subject.path
    .replace(isInSrc ? /^src\// : /^/, '')
    .replace(/(\/__init__)?\.py$/, '')
    .replaceAll('/', '.')
  const stem = module.split('.').at(-1) ?? ''
  const isPytest = framework === 'pytest'
  const test = (name: string, lines: string[]) => {
    const header = `${isPytest ? '' : 'import unittest\n\n'}import ${module} as subject\n\n\n`
    const opening = isPytest
      ? `def test_${name}():\n`
      : `class FirstTest(unittest.TestCase):\n    def test_${name}(self):\n`
    return header + opening + lines.map((line) => `${' '.repeat(isPytest ? 4 : 8)}${line}\n`).join('')
  }
  const probe = test('probe', [
    'import ast, os',
    `for index, call in enumerate([${subject.calls.map((call) => `lambda: ${call}`).join(', ')}]):`,
    '    try:',
    '        value = call()',
    '        if value is None or ast.literal_eval(ascii(value)) != value:',
    '            continue',
    '    except Exception:',
    '        continue',
    "    with open(os.environ['TEA_PROBE'], 'w') as file:",
    "        file.write('%d %s' % (index, ascii(value)))",
    '    return',
  ])
  return {
    path: unusedPath(survey, (suffix) => `tests/test_${stem}${suffix}.py`),
    probe: `# ${PROBE_NOTE}\n${probe}`,
    pinned(index, value) {
      const call = subject.calls[index] ?? ''
      const check = isPytest ? `assert ${call} == ${value}` : `self.assertEqual(${call}, ${value})`
      return test(`${/\.(\w+)/.exec(call)?.[1]}_keeps_its_result`, [`# ${PINNED_NOTE}`, check])
    },
    fallback: test(
      `${stem}_defines_its_interface`,
      subject.names
        .slice(0, 10)
        .map((name) => (isPytest ? `assert callable(${name})` : `self.assertTrue(callable(${name}))`)),
    ),
  }
}
