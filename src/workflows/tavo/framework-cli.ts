import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { TeaError } from '../../errors.ts'
import { packageRoot } from '../../package-root.ts'
import { relativeInside } from '../../store/project-paths.ts'
import { findInstalled, findPackage } from './packages.ts'

const FRAMEWORK_CLI = '@tavojs/cli'

export interface FrameworkCli {
  /** Its `tavo` executable, to be run with Node. */
  script: string
  version: string | null
}

/** The project's own `@tavojs/cli`. It is never looked for on PATH, where it could be us, and never downloaded. */
export function findFrameworkCli(root: string, verb: string): FrameworkCli {
  const found = findPackage(root, FRAMEWORK_CLI)
  const bin = typeof found?.bin === 'string' ? found.bin : found?.bin?.tavo
  const script = found && bin && found.name === FRAMEWORK_CLI ? join(found.folder, bin) : undefined
  if (script && existsSync(script) && !isOurs(script)) return { script, version: found?.version ?? null }
  const state = found ? 'is installed, but has no tavo executable of its own' : 'is not installed in this project'
  throw new TeaError('FRAMEWORK_CLI_MISSING', `\`tavo ${verb}\` belongs to ${FRAMEWORK_CLI}, which ${state}.`, {
    hint:
      verb === 'create'
        ? `Run \`npx ${FRAMEWORK_CLI} create app\`.`
        : `Run \`npm install --save-dev ${FRAMEWORK_CLI}\`.`,
    kind: 'environment',
  })
}

export interface TavoExecutable {
  /** Whose `tavo` it is. With `none`, npx would look on PATH and then in the registry. */
  owner: 'tea-store' | typeof FRAMEWORK_CLI | 'other' | 'none'
  path: string | null
  /** Whether the project has anything to do with `tavo`: a config, or the framework's CLI. */
  isRelevant: boolean
  message: string
  hint: string | null
}

/** Which `tavo` is run by `npx tavo` and by package scripts. Both packages have one, and only one gets the link. */
export function whichTavo(root: string): TavoExecutable {
  const link = findInstalled(root, '.bin/tavo')
  const isRelevant = existsSync(join(root, 'tavo.config.ts')) || findInstalled(root, FRAMEWORK_CLI) !== undefined
  const path = link ? realpathSync(link) : null
  const owner = path ? ownerOf(root, path) : 'none'
  const message = {
    'tea-store': "`npx tavo` runs tea-store's tavo.",
    [FRAMEWORK_CLI]: `\`npx tavo\` runs ${FRAMEWORK_CLI}, whose changes are not recorded and do not survive a crash.`,
    other: `\`npx tavo\` runs ${path}, which belongs to neither tea-store nor ${FRAMEWORK_CLI}.`,
    none: 'No tavo is installed in this project, so `npx tavo` would look for one elsewhere.',
  }[owner]
  return { owner, path, isRelevant, message, hint: owner === 'tea-store' ? null : '`tea tavo` always runs ours.' }
}

function ownerOf(root: string, path: string): TavoExecutable['owner'] {
  if (isOurs(path)) return 'tea-store'
  // pnpm, and npm on Windows, write a small script that names the package, in place of a link.
  const shim = /[/\\]\.bin[/\\]tavo$/.test(path) ? readFileSync(path, 'utf8').replaceAll('\\', '/') : ''
  const owners = ['tea-store', FRAMEWORK_CLI] as const
  const owns = (name: string) => {
    const folder = findPackage(root, name)?.folder
    return shim.includes(`/${name}/dist/`) || (folder !== undefined && relativeInside(folder, path) !== undefined)
  }
  return owners.find(owns) ?? 'other'
}

const isOurs = (path: string) =>
  relativeInside(realpathSync(join(packageRoot, 'dist')), realpathSync(path)) !== undefined
