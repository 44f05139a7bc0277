import { byDepth, isHarmless } from './harmless.ts'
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

const MAX_FILES = 200
const FUNCTION = /^func (\w+)\(([^()]*)\) *([^{\n]*)\{(.*\}[ \t]*$|[\s\S]*?^\})/gm
const PRINTABLE = /^\(?((\w+ )?(\[\])?(u?int\d*|float\d+|string|bool|byte|rune|error)(, *)?)+\)?\s*$/
const SAMPLES: [RegExp, string[]][] = [
  [/^(\.\.\.)?(u?int\d*|float\d+|byte|rune)$/, ['6', '3', '2']],
  [/^(\.\.\.)?string$/, ['"Hello World"', '"o"']],
  [/^bool$/, ['true']],
  [/^\[\]byte$/, ['[]byte("Hello")']],
  [/^\[\](u?int\d*|float\d+)$/, ['TYPE{3, 1, 2}']],
  [/^\[\]string$/, ['[]string{"b", "a"}']],
]

export const go: Stack = {
  language: 'go',
  source: /\.go$/,
  frameworks: ['go-test'],
  isPresent: ({ paths }) => paths.includes('go.mod'),

  plan(survey, tests) {
    const firstTest = tests.length > 0 ? undefined : firstTestOf(survey)
    return {
      language: 'go',
      framework: 'go-test',
      command: 'go test ./...',
      configPaths: ['go.mod'],
      testFolders: foldersOf(firstTest ? [{ file: firstTest.path }] : tests),
      firstTest,
      ignored: [],
      install: [],
      githubSetup: [{ uses: 'actions/setup-go@v5', with: { 'go-version-file': 'go.mod' } }],
      image: `golang:${/^go (\d+\.\d+)/m.exec(survey.text('go.mod'))?.[1] ?? '1'}`,
    }
  },
}

function firstTestOf(survey: Survey): FirstTest {
  const sources = survey.paths.filter(
    (path) => /\.go$/.test(path) && !/_(test|windows|darwin|js|wasm)\.go$|(^|\/)_/.test(path),
  )
  const subjects = byDepth(sources)
    .slice(0, MAX_FILES)
    .flatMap((path) => {
      const text = survey.text(path).replaceAll('\r\n', '\n')
      const home = /^package (\w+)/m.exec(text)?.[1]
      if (!home || /^\/\/go:build/m.test(text)) return []
      const routines = Array.from(
        text.matchAll(FUNCTION),
        ([, name = '', parameters = '', results = '', body = '']) => ({ name, parameters, results, body }),
      )
      return routines
        .filter(({ name }) => !/^(main|init|_)$/.test(name))
        .map((routine) => {
          const values = argumentsOf(routine.parameters)
          const isCallable = values && PRINTABLE.test(routine.results) && isHarmless(routine, routines)
          // The last digits of a floating-point result can differ between processors.
          const isExact = !routine.results.includes('float')
          return {
            path,
            home,
            isExact,
            name: routine.name,
            call: isCallable ? `${routine.name}(${values.join(', ')})` : undefined,
          }
        })
    })
  const subject =
    subjects.find(({ call, isExact }) => call && isExact) ?? subjects.find(({ call }) => call) ?? subjects[0]
  if (!subject) throw unsupported('it found no Go function for a first test')
  const { path, home, name, call } = subject
  // A function that is not safe to call can still be held to its signature.
  const actual = call ? `fmt.Sprint(${call})` : `fmt.Sprintf("%T", ${name})`
  const title = `Test${name.charAt(0).toUpperCase()}${name.slice(1)}KeepsIts${call ? 'Result' : 'Signature'}`
  const test = (imports: string[], lines: string[]) =>
    `package ${home}\n\nimport (\n${imports.map((each) => `\t"${each}"\n`).join('')})\n\nfunc ${title}(t *testing.T) {\n${lines.map((line) => `\t${line}\n`).join('')}}\n`
  return {
    path: unusedPath(survey, (suffix) => path.replace(/\.go$/, `${suffix}_test.go`)),
    probe: `// ${PROBE_NOTE}\n\n${test(['fmt', 'os', 'testing'], [`os.WriteFile(os.Getenv("TEA_PROBE"), []byte(fmt.Sprintf("0 %+q", ${actual})), 0600)`])}`,
    pinned: (_, value) =>
      test(
        ['fmt', 'testing'],
        [
          `// ${PINNED_NOTE}`,
          `want := ${value}`,
          `if got := ${actual}; got != want {`,
          '\tt.Errorf("got %q, want %q", got, want)',
          '}',
        ],
      ),
  }
}

/** In `a, b int`, a name without a type has that of the next. */
function argumentsOf(parameters: string): string[] | undefined {
  const types = parameters
    .split(',')
    .filter((each) => each.trim() !== '')
    .map((each) => each.trim().split(/\s+/)[1])
  const values = types.map((_, at) => {
    const type = types.slice(at).find((each) => each !== undefined) ?? ''
    const samples = SAMPLES.find(([pattern]) => pattern.test(type))?.[1]
    return samples?.[at % samples.length]?.replace('TYPE', type)
  })
  return values.every((value) => value !== undefined) ? values : undefined
}
