/**
 * The text of an executable that runs the command line with `words` first. It loads the chunks itself: `require` would
 * resolve, stat and find the package of each one, which is a tenth of a short command's time.
 */
export function executable(words: string[]): string {
  return `#!/usr/bin/env node
const { readFileSync } = require('node:fs')
const { compileFunction, constants } = require('node:vm')
const chunks = new Map()
function load(name) {
  if (!name.startsWith('./')) return require(name)
  if (!chunks.has(name)) {
    const module = { exports: {} }
    const filename = __dirname + name.slice(1)
    const options = { filename, importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER }
    chunks.set(name, module)
    compileFunction(readFileSync(filename, 'utf8'), ['require', 'module', '__filename'], options)(load, module, filename)
  }
  return chunks.get(name).exports
}
// Nothing is left to do by then but to take the heap apart.
process.once('beforeExit', () => process.exit())
load('./cli.js').main([...${JSON.stringify(words)}, ...process.argv.slice(2)])
`
}
