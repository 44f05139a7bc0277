import { basename } from 'node:path'
import type { Diagnostic } from '../../envelope.ts'
import { verifyCommand } from '../../verify/change/verify-command.ts'
import { cardsFor, recipesFor } from '../../verify/tavo/api-cards.ts'
import type { Context } from '../../verify/tavo/context.ts'
import { finding } from '../../verify/tavo/diagnostic.ts'
import { COMPONENTS_FOLDER, STORES_FOLDER } from '../../verify/tavo/generator.ts'
import type { App } from './app.ts'
import { diagnose } from './diagnose.ts'
import { type Entity, findEntity } from './inspect.ts'
import { inventoryOf } from './inventory.ts'

export const INSPECT_TEMPLATE = 'tavo inspect <route|component|store|file|api> <target> --json'

const CONVENTIONS = {
  page: 'functional-module',
  optionalTypedPage: 'defineRoutePage',
  component: 'createTavo',
  store: 'defineGlobalStore',
  bootstrap: 'bootTavo',
  doNotEdit: ['.tavo/generated', '.tavo/build'],
}

export interface AgentContext {
  data: Context
  diagnostics: Diagnostic[]
  /** Changes whenever a page, a layout, a component or a store does. */
  fingerprint: string
}

/** All that there is to say for a task. The caller cuts a summary to size. */
export async function agentContext(
  app: App,
  asked: Pick<Context, 'task' | 'target' | 'detail'>,
): Promise<AgentContext> {
  const { task, target, detail } = asked
  const { pagesDir } = await app.config()
  const routes = await app.routes()
  const [components, stores] = [app.sourcesIn(COMPONENTS_FOLDER), app.sourcesIn(STORES_FOLDER)]
  let focus: Entity | undefined
  for (const kind of ['route', 'component', 'store', 'file'] as const) {
    if (target !== null) focus ??= await findEntity(app, kind, target)
  }
  const isInFocus = (file: string | undefined) => !focus || !file || file === focus.file
  const diagnostics = (await diagnose(app, isInFocus)).filter(({ file }) => isInFocus(file))
  if (target !== null && !focus && !task?.startsWith('create-')) {
    const message = `No route, component, store or file matches ${JSON.stringify(target.slice(0, 200))}.`
    const suggestedFix = '`tavo inventory --json` lists them. A route is named by its path, such as /blog/:id.'
    diagnostics.unshift(finding(task ? 'agent-target-not-found' : 'agent-target-unmatched', message, { suggestedFix }))
  }
  const manifest = app.packageIfValid()
  const data: Context = {
    framework: 'tavo',
    protocolVersion: 1,
    protocolStability: 'stable',
    task,
    target,
    detail,
    project: {
      name: manifest?.name ?? basename(app.root),
      packageManager: app.packageManager(),
      pagesDir,
      routeCount: routes.length,
      componentCount: components.length,
      storeCount: stores.length,
      hasSsrEntry: app.isFile('server.mjs'),
    },
    conventions: CONVENTIONS,
    focus: focus ?? null,
    api: cardsFor(task),
    recipes: recipesFor(task),
    commands: {
      inspect: INSPECT_TEMPLATE,
      change: 'tavo change --from-json <plan> --dry-run',
      verify: verifyCommand(focus?.file ? [focus.file] : []),
    },
    ...(detail === 'full' && { routes, inventory: await inventoryOf(app), scripts: manifest?.scripts ?? {} }),
  }
  const stamps = [...app.sourcesIn(pagesDir), ...components, ...stores].map((file) => {
    const stat = app.stat(file)
    return `${file} ${stat?.size} ${stat?.mtimeMs}`
  })
  return { data, diagnostics, fingerprint: stamps.sort().join('\n') }
}
