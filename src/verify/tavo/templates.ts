import type { RouteParameter } from './routes.ts'

// Whatever comes from a name is written as a string literal, or as JSX text only if it is plain words.
const quote = (text: string) => JSON.stringify(text)
const isPlain = (text: string) => /^[\p{L}\p{M}\p{N} .]*$/u.test(text)
const jsxText = (text: string) => (isPlain(text) ? text : `{${quote(text)}}`)
const jsxValue = (text: string) => (isPlain(text) ? quote(text) : `{${quote(text)}}`)

const lines = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join('\n')
const source = (...blocks: (string | false | undefined)[]) => `${blocks.filter(Boolean).join('\n\n')}\n`
const titleHead = (title: string) => `export const head = <title>${jsxText(title)}</title>;`
const view = (signature: string, ...children: string[]) =>
  lines(
    `${signature} {`,
    '  return (',
    '    <main>',
    ...children.map((child) => `      ${child}`),
    '    </main>',
    '  );',
    '}',
  )

interface PageNames {
  name: string
  title: string
}

interface PageOptions extends PageNames {
  pattern: string
  parameter: RouteParameter | undefined
  loader?: boolean | undefined
  seo?: boolean | undefined
  typedRoute?: boolean | undefined
}

export function page({ name, title, pattern, parameter, loader, seo, typedRoute }: PageOptions): string {
  const data = `${name}Data`
  const fromRouter = [typedRoute && 'defineRoutePage', loader && parameter && 'type PageLoadContext'].filter(Boolean)
  const routerImport = typedRoute ? `{ ${fromRouter.join(', ')} }` : 'type { PageLoadContext }'
  const key =
    parameter && (/^[A-Za-z_$][\w$]*$/.test(parameter.name) ? `.${parameter.name}` : `[${quote(parameter.name)}]`)
  const typeArguments = [quote(pattern), loader && data].filter(Boolean).join(', ')
  return source(
    lines(
      seo && 'import { Seo } from "@tavojs/core";',
      fromRouter.length > 0 && `import ${routerImport} from "@tavojs/core/router";`,
    ),
    loader && `type ${data} = { title: string };`,
    loader &&
      lines(
        `export async function load(${key ? '{ params }: PageLoadContext' : ''}): Promise<${data}> {`,
        `  return { title: ${key ? `params${key} ?? ` : ''}${quote(title)} };`,
        '}',
      ),
    seo
      ? `export const head = <Seo title=${jsxValue(title)} description=${jsxValue(`The ${title} page.`)} />;`
      : titleHead(title),
    view(
      `${typedRoute ? '' : 'export default '}function ${name}(${loader ? `{ data }: { data?: ${data} }` : ''})`,
      `<h1>${loader ? `{data?.title ?? ${quote(title)}}` : jsxText(title)}</h1>`,
    ),
    typedRoute &&
      lines(
        `export default defineRoutePage<${typeArguments}>(${quote(pattern)}, {`,
        `  default: ${name},`,
        '  head,',
        loader && '  load,',
        '});',
      ),
  )
}

export function actionPage({ name, title }: PageNames): string {
  return source(
    'import { defineAction } from "@tavojs/core/router";',
    lines(
      'export const action = defineAction(async ({ request }) => {',
      '  const submitted = await request.formData();',
      '  const values = Object.fromEntries(submitted);',
      '  return { json: { ok: true, values } };',
      '});',
    ),
    titleHead(title),
    view(
      `export default function ${name}()`,
      `<h1>${jsxText(title)}</h1>`,
      '<form method="post">',
      '  <label>',
      '    Message <input name="message" />',
      '  </label>',
      '  <button type="submit">Send</button>',
      '</form>',
    ),
  )
}

export function component(name: string, title: string, hasProps = false): string {
  return source(
    'import { createTavo } from "@tavojs/core";',
    hasProps && `export type ${name}Props = { title: string };`,
    `type ${name}State = { count: number };`,
    lines(
      `export const ${name} = createTavo<${hasProps ? `${name}Props` : '{}'}, ${name}State>({`,
      '  model: () => ({ count: 0 }),',
      `  view: ({ state${hasProps ? ', props' : ''} }) => (`,
      '    <section>',
      `      <h2>${hasProps ? '{props.title}' : jsxText(title)}</h2>`,
      '      <output>{state.count}</output>',
      '    </section>',
      '  ),',
      '});',
    ),
  )
}

export function store(name: string, key: string, shape: string[]): string {
  const exported = `${name.replace(/^./u, (first) => first.toLowerCase())}Store`
  const define = exported === 'defineGlobalStore' ? 'defineStore' : 'defineGlobalStore'
  const fields = shape.length > 0 ? shape.map((field) => [field, 'unknown', 'null']) : [['ready', 'boolean', 'true']]
  return source(
    `import { defineGlobalStore${define === 'defineStore' ? ' as defineStore' : ''} } from "@tavojs/core";`,
    lines(`type ${name}State = {`, ...fields.map(([field, type]) => `  ${field}: ${type};`), '};'),
    lines(
      `export const ${exported} = ${define}<${name}State>(${quote(key)}, () => ({`,
      ...fields.map(([field, , value]) => `  ${field}: ${value},`),
      '}));',
    ),
  )
}

export function layout(name: string): string {
  return source(
    'import type { PropsWithChildren } from "@tavojs/core";',
    lines(`export default function ${name}Layout({ children }: PropsWithChildren) {`, '  return <>{children}</>;', '}'),
  )
}

export function notFoundPage(): string {
  return noticePage('NotFoundPage', 'Page not found', 'There is no page at this address.')
}

export function errorPage(): string {
  return noticePage('ErrorPage', 'Something went wrong', 'This page could not be shown. Please try again.')
}

function noticePage(name: string, title: string, text: string): string {
  return source(titleHead(title), view(`export default function ${name}()`, `<h1>${title}</h1>`, `<p>${text}</p>`))
}

export function stylesheet(): string {
  return source(
    ':root {\n  color-scheme: light;\n}',
    '*,\n*::before,\n*::after {\n  box-sizing: border-box;\n}',
    'body {\n  margin: 0;\n}',
  )
}

/** `style` is the module path of a stylesheet that exists. */
export function bootstrap(style: string | undefined): string {
  return source(
    lines('import { bootTavo } from "@tavojs/core";', style && `import ${quote(style)};`),
    lines('bootTavo().catch((error: unknown) => {', '  console.error("The app did not start.", error);', '});'),
  )
}
