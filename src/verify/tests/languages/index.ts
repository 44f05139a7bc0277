import type { Language } from '../model.ts'
import { defineLanguage, isSupport } from './shared/language.ts'

/** The languages that tree-sitter reads. Nothing more of one is loaded until a project has a file in it. */
export const LANGUAGES: readonly Language[] = [
  defineLanguage({
    name: 'python',
    extension: '.py',
    mayHoldTests: (path) =>
      /(^|\/)(test[^/]*|[^/]*_(tests?|spec))\.py$|(^|\/)tests?\//.test(path) &&
      !/(^|\/)(conftest\.py$|site-packages\/)/.test(path),
    isTestCode: (path) => /(^|\/)(test[^/]*|[^/]*_tests?|conftest)\.py$/.test(path) || isSupport(path),
    reader: () => import('./python/read.ts'),
    rules: () => import('./python/rules.ts'),
  }),
  defineLanguage({
    name: 'go',
    extension: '.go',
    mayHoldTests: (path) => path.endsWith('_test.go') && !/(^|\/)(testdata|vendor)\//.test(path),
    isTestCode: (path) => /_test\.go$|(?<!la|con|at|pro)test\/[^/]+$/.test(path) || isSupport(path),
    reader: () => import('./go/read.ts'),
    rules: () => import('./go/rules.ts'),
  }),
  defineLanguage({
    name: 'rust',
    extension: '.rs',
    mayHoldTests: (path) => !/^(target|vendor)\//.test(path),
    isTestCode: isSupport,
    reader: () => import('./rust/read.ts'),
    rules: () => import('./rust/rules.ts'),
  }),
  defineLanguage({
    name: 'java',
    extension: '.java',
    mayHoldTests: (path) =>
      !/(^|\/)src\/main\//.test(path) &&
      /(^|\/)(tests?|src\/(it|\w*[tT]est\w*))\/|(^|\/)Test[^/]*$|(Tests?|TestCase|IT)\.java$/.test(path),
    reader: () => import('./java/read.ts'),
    rules: () => import('./java/rules.ts'),
  }),
  defineLanguage({
    name: 'csharp',
    extension: '.cs',
    mayHoldTests: (path) =>
      /(Test|\btest|Spec|\bspec|Fact)s?(?![a-z])|Fixture|Should\.cs$/.test(path) && !/(^|\/)(obj|bin)\//.test(path),
    reader: () => import('./csharp/read.ts'),
    rules: () => import('./csharp/rules.ts'),
  }),
  defineLanguage({
    name: 'php',
    extension: '.php',
    mayHoldTests: (path) => /(^|\/)[tT]ests?\/|Test\.php$/.test(path) && !/(^|\/)vendor\/|\.blade\.php$/.test(path),
    reader: () => import('./php/read.ts'),
    rules: () => import('./php/rules.ts'),
  }),
]
