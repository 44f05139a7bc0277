const CODE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|py|go|rs|java|kts?|scala|groovy|cs|fs|vb|php|rb|exs?|erl|swift|mm?|dart|c|cc|cpp|cxx|h|hpp|lua|pl|r|sh|bash|bats|ps1|sql|clj|hs|ml|zig|sol|feature|robot)$/i

export function isCode(path: string): boolean {
  return CODE.test(path)
}

/** A file that can tell a runner to leave tests out. */
export function isRunnerConfiguration(path: string): boolean {
  return /(^|\/)((jest|vitest|playwright|cypress)\.config\.\w+|\.mocharc\.\w+|pytest\.ini|conftest\.py|phpunit\.xml(\.dist)?)$/.test(
    path,
  )
}

export function isTestDesign(path: string): boolean {
  return /(^|\/)test-design-[^/]*\.md$/.test(path)
}
