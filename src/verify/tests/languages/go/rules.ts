import { posix } from 'node:path'
import { excluded, type Standing, worst } from '../../standing.ts'
import { folderOf } from '../../test-paths.ts'
import { type Codebase, named, type Owner, type Rules, type Source, type Target } from '../shared/codebase.ts'
import { evaluate, type Truth } from '../shared/expression.ts'
import { namesCalledBy, type Routine, splitCall } from '../shared/facts.ts'
import { stemOf } from '../shared/paths.ts'
import type { GoFacts } from './facts.ts'
import { packageFiles, packageFolder, packageRoutines, testPackageOf } from './packages.ts'

type Code = Codebase<GoFacts>

const PLATFORMS = new Set(
  `aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows zos
  386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm`.split(/\s+/),
)

const isFunction = ({ group }: Routine) => group === undefined

export const rules: Rules<GoFacts> = {
  /** The packages it imports, its own package, and those test files of the package whose declarations it uses. */
  async imports(source, code) {
    const { facts, path } = source
    const folders = await Promise.all(facts.imports.map((name) => packageFolder(name, code)))
    const packages = [folderOf(path), ...folders].flatMap((folder) =>
      folder === undefined ? [] : packageFiles(folder, code),
    )
    if (!path.endsWith('_test.go')) return packages
    const { helpers, routines, filesByType } = await testPackageOf(source, code)
    const used = new Set(['TestMain', ...namesCalledBy(facts.routines)])
    const types = new Set(facts.groups.flatMap(({ name, bases }) => [name, ...bases]))
    const shared = [
      ...helpers,
      ...[...used].flatMap((name) => routines.get(name) ?? []).map((target) => target.source),
      ...[...types].flatMap((name) => filesByType.get(name) ?? []),
    ]
    return [...packages, ...shared.map((file) => file.path)]
  },

  async lookup(call, source, code) {
    const { receiver, name } = splitCall(call)
    const isHandedTest = code
      .once(source, 'presumed', () => new Set(source.facts.routines.flatMap(({ body }) => body.presumed ?? [])))
      .has(call)
    // Product code is parsed only where a test hands itself to it.
    const inPackage = async (folder: string | undefined) =>
      folder === undefined ? [] : functionsAmong((await packageRoutines(folder, isHandedTest, code)).get(name))
    if (receiver === undefined) {
      const own = named(name, [source], isFunction)
      const near = own.length > 0 ? own : functionsAmong((await testPackageOf(source, code)).routines.get(name))
      if (near.length > 0) return near
      const dotted = source.facts.imports.filter((_, index) => source.facts.aliases[index] === '.')
      const folders = [folderOf(source.path), ...(await Promise.all(dotted.map((path) => packageFolder(path, code))))]
      return (await Promise.all(folders.map(inPackage))).flat()
    }
    const imported = source.facts.imports[source.facts.aliases.indexOf(receiver)]
    return imported === undefined ? undefined : inPackage(await packageFolder(imported, code))
  },

  async setup({ source, owner, test }, code) {
    const { files, routines } = await testPackageOf(source, code)
    const main = (routines.get('TestMain') ?? []).filter(({ routine }) => routine.block === undefined)
    const hooks = main.map((target) => ({ ...target, sure: main.length === 1 }))
    if (!isSpec(source, test, code)) return [...hooks, ...(owner ? await startersOf(owner, code) : [])]
    return code.once(files, 'suite hooks', () => [
      ...hooks,
      ...functionsAmong(routines.get('')).filter(({ routine }) => routine.role === 'setup'),
      ...startersWhere(files, ({ types }) => types.includes('RunSpecs')),
    ])
  },

  async collects(owner, code) {
    const { source, group } = owner
    const isTestify = (await code.lineage(owner)).some((member) => member.group.bases.includes('Suite'))
    return (
      !group.partial || !isTestify || !source.path.endsWith('_test.go') || (await startersOf(owner, code)).length > 0
    )
  },

  async configured({ source, test }, code) {
    const isLeftOut =
      isSpec(source, test, code) &&
      (await testPackageOf(source, code)).hasFocus &&
      !source.facts.focused.includes(test.block as number)
    return worst(
      code.once(source, 'build', () => byBuild(source)),
      isLeftOut ? excluded('another spec is focused') : undefined,
    )
  },
}

function functionsAmong(targets: Target<GoFacts>[] = []): Target<GoFacts>[] {
  return targets.filter(({ routine }) => isFunction(routine))
}

function isSpec(source: Source<GoFacts>, test: Routine, code: Code): boolean {
  return code.once(source, 'specs', () => new Set(source.facts.specs)).has(test.block as number)
}

/** The tests that start a testify suite. Whatever skips them skips the suite. */
function startersOf(owner: Owner<GoFacts>, code: Code): Promise<Target<GoFacts>[]> {
  return code.once(owner, 'starters', async () => {
    const { files } = await testPackageOf(owner.source, code)
    const naming = startersWhere(files, ({ types }) => types.includes(owner.group.name))
    return naming.length > 0 ? naming : startersWhere(files, ({ open }) => open)
  })
}

function startersWhere(
  files: Source<GoFacts>[],
  fits: (starter: GoFacts['starters'][number]) => boolean,
): Target<GoFacts>[] {
  const found = files.flatMap((file) =>
    file.facts.starters.filter(fits).flatMap(({ name }) => named(name, [file], isFunction)),
  )
  return found.map(({ source, routine }) => {
    const stop = worst(routine.body.stop, byBuild(source))
    return { source, routine: { ...routine, body: { ...routine.body, stop } }, sure: found.length === 1 }
  })
}

/** What a plain `go test ./...` makes of a file's name and build constraint. */
function byBuild({ path, facts }: Source<GoFacts>): Standing | undefined {
  if (/(^|\/)[_.]/.test(path)) return excluded('go test passes over names that begin with _ or a dot')
  const truth = facts.constraint ? evaluate(facts.constraint, truthOfTag) : true
  if (truth !== true) {
    return {
      state: truth === false ? 'excluded' : 'conditional',
      reason: `needs the build constraint ${facts.constraint}`,
    }
  }
  const platform = stemOf(path).split('_').slice(1, -1).at(-1) ?? ''
  return PLATFORMS.has(platform)
    ? { state: 'conditional', reason: `${posix.basename(path)} is built only for ${platform}` }
    : undefined
}

function truthOfTag(tag: string): Truth {
  if (PLATFORMS.has(tag) || tag === 'unix' || tag === 'cgo') return undefined
  return tag === 'gc' || /^go1\.\d+$/.test(tag)
}
