import type { Language } from '../model.ts'
import { defineLanguage, isSupport } from './shared/language.ts'

/** The languages that tree-sitter reads. Nothing more of one is loaded until a project has a file in it. */
export const LANGUAGES: readonly Language[] = [
  defineLanguage({
    name: 'python',
    extension: '.py',
    mayHoldTests: (path) =>
      /(^|\/)(test[^/]*|[^/]*_tests?)\.py$|(^|\/)tests?\//.test(path) &&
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
]
