import { isHarmless } from './harmless.ts'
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

const FUNCTION = /^(pub )?(?:const )?fn (\w+)\(([^()]*)\)\s*(?:->\s*([^{]+))?\{(.*\}[ \t]*$|[\s\S]*?^\})/gm
const PRINTABLE = /^(\b([iu](\d+|size)|f32|f64|bool|char|str|String|Option|Result|Vec)\b|'static|[&<>(),\s])+$/
const SAMPLES: [RegExp, string[]][] = [
  [/^[iu](\d+|size)$/, ['6', '3', '2']],
  [/^f(32|64)$/, ['6.0', '3.0', '2.0']],
  [/^&str$/, ['"Hello World"', '"o"']],
  [/^String$/, ['"Hello World".to_string()']],
  [/^bool$/, ['true']],
  [/^char$/, ["'o'"]],
  [/^&\[[iu](\d+|size)\]$/, ['&[3, 1, 2]']],
  [/^&\[f(32|64)\]$/, ['&[3.0, 1.0, 2.0]']],
  [/^Vec<[iu](\d+|size)>$/, ['vec![3, 1, 2]']],
]

export const rust: Stack = {
  language: 'rust',
  source: /\.rs$/,
  frameworks: ['cargo', 'cargo-test'],
  isPresent: ({ paths }) => paths.includes('Cargo.toml'),

  plan(survey, tests) {
    const firstTest = tests.length > 0 ? undefined : firstTestOf(survey)
    return {
      language: 'rust',
      framework: 'cargo-test',
      command: /^\[workspace\]/m.test(survey.text('Cargo.toml')) ? 'cargo test --workspace' : 'cargo test',
      configPaths: ['Cargo.toml'],
      testFolders: foldersOf(firstTest ? [{ file: firstTest.path }] : tests),
      firstTest,
      ignored: ['/target/'],
      install: [],
      githubSetup: [],
      image: 'rust:1',
    }
  },
}

/** A source file, and how a test in `tests/` reaches its functions. */
interface Reach {
  path: string
  header: string
  prefix: string
  /** Whether private functions can be reached too. */
  isIncluded: boolean
}

function firstTestOf(survey: Survey): FirstTest {
  for (const { path, header, prefix, isIncluded } of reaches(survey)) {
    const matches = survey.text(path).replaceAll('\r\n', '\n').matchAll(FUNCTION)
    const routines = Array.from(matches, ([, pub, name = '', parameters = '', result = '', body = '']) => ({
      pub,
      name,
      parameters,
      result,
      body,
    }))
    for (const routine of routines) {
      const values = routine.parameters
        .split(',')
        .filter((each) => each.trim() !== '')
        .map((each, at) => {
          const samples = SAMPLES.find(([pattern]) => pattern.test(each.split(':')[1]?.trim() ?? ''))?.[1]
          return samples?.[at % samples.length]
        })
      const isCallable = (routine.pub || isIncluded) && PRINTABLE.test(routine.result) && !values.includes(undefined)
      if (!isCallable || !isHarmless(routine, routines)) continue
      const actual = `format!("{:?}", ${prefix}${routine.name}(${values.join(', ')}))`
      const test = (lines: string[]) =>
        `${header}#[test]\nfn ${routine.name}_keeps_its_result() {\n${lines.map((line) => `    ${line}\n`).join('')}}\n`
      return {
        path: unusedPath(survey, (suffix) => `tests/${routine.name}${suffix}_test.rs`),
        probe: `// ${PROBE_NOTE}\n${test([`std::fs::write(std::env::var("TEA_PROBE").unwrap(), format!("0 {:?}", ${actual})).unwrap();`])}`,
        pinned: (_, value) => test([`// ${PINNED_NOTE}`, `assert_eq!(${actual}, ${value});`]),
      }
    }
  }
  throw unsupported('it found no Rust function that takes plain values and is safe to call in a first test')
}

function* reaches({ text, paths }: Survey): Generator<Reach> {
  const nameIn = (section: string) =>
    /^name\s*=\s*["']([\w-]+)/m.exec(text('Cargo.toml').split(section)[1]?.split(/^\[/m)[0] ?? '')?.[1]
  const crate = (nameIn('[lib]') ?? nameIn('[package]'))?.replaceAll('-', '_')
  if (!crate) return
  yield { path: 'src/lib.rs', header: '', prefix: `${crate}::`, isIncluded: false }
  for (const [, name] of text('src/lib.rs').matchAll(/^pub mod (\w+);/gm)) {
    for (const path of [`src/${name}.rs`, `src/${name}/mod.rs`])
      yield { path, header: '', prefix: `${crate}::${name}::`, isIncluded: false }
  }
  // A program has no library to link to, so the test compiles the file itself, which must then stand alone.
  for (const path of paths.filter((each) => /^src\/\w+\.rs$/.test(each))) {
    if (/^(#!\[|\/\/!|(pub )?mod \w+;)|\b(crate|super)::/m.test(text(path))) continue
    yield { path, header: `#![allow(dead_code)]\ninclude!("../${path}");\n\n`, prefix: '', isIncluded: true }
  }
}
