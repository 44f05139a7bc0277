import type { Facts } from '../shared/facts.ts'

/** `imports` holds dotted names, which begin with dots where they are relative. A fixture is needed as `fixture:name`. */
export interface PythonFacts extends Facts {
  /** Each imported name, and the dotted name that it stands for. `from m import *` is `['*', 'm']`. */
  bindings: [string, string][]
  /** The module's `pytestmark`. */
  tags: string[]
  /** `pytest_plugins`. */
  plugins: string[]
  /** `collect_ignore` and `collect_ignore_glob`. An entry that is added later is taken to depend on the machine. */
  ignored: { glob: string; always: boolean }[]
  /** Present if a hook skips or deselects tests: the words that it looks for in their markers, fixtures and paths. */
  hookWords?: string[]
  /** The markers that hooks add, each with the words of its condition. */
  hookMarkers: { marker: string; words: string[] }[]
}

export const FIXTURE = 'fixture:'
