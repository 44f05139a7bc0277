const CHUNK_IMPORT = /^import \{([\w$,\s]*)\} from ("\.\/chunk-[A-Z0-9]{8}\.js");$/gm
const EXPORT_LIST = /^export \{([\w$,\s]*)\};$/m
/** But for an enum, which is declared empty and filled at once. */
const VARIABLE = /^(?:var|let) ([\w$]+)(?= = |;\n(?!\(function\())/gm

/**
 * Rewrites the imports and exports between esbuild's chunks as plain CommonJS values. esbuild's own conversion keeps
 * bindings live, at the cost of two getters for every call across chunks and of defining them all at start-up.
 * A copied value would miss a later assignment, so each exported variable becomes a constant, and assigning to it fails
 * the build.
 */
export function linkDirectly(chunk: string): string {
  const exported = (EXPORT_LIST.exec(chunk)?.[1]?.split(',') ?? []).map((each) => each.trim().split(' as '))
  const locals = new Set(exported.map(([local]) => local))
  const members = exported.map((names) => names.toReversed().join(': '))
  return chunk
    .replace(CHUNK_IMPORT, (_, names, path) => `const {${names.replaceAll(' as ', ': ')}} = require(${path});`)
    .replace(VARIABLE, (whole, name) => (locals.has(name) ? `const ${name}` : whole))
    .replace(EXPORT_LIST, () => `module.exports = { ${members.join(', ')} };`)
}
