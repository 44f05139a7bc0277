import { parseXml, select, type XmlElement } from '../shared/settings.ts'

interface Filter {
  includes: string[]
  excludes: string[]
}

/** One `<test>` of a TestNG suite file. */
export interface TestngRun {
  packages: string[]
  classes: { name: string; methods: Filter }[]
  groups: Filter
}

export async function readTestng(text: string): Promise<{ runs: TestngRun[]; files: string[] }> {
  const suite = await parseXml(text)
  const runs = select(suite, 'test')
    .filter(({ attributes }) => attributes.enabled !== 'false')
    .map((test) => {
      const inherited = (path: string) => [...select(suite, path), ...select(test, path)]
      return {
        packages: namesOf(inherited('packages/package')),
        classes: select(test, 'classes/class').map((listed) => ({
          name: listed.attributes.name ?? '',
          methods: filterOf(select(listed, 'methods')),
        })),
        groups: filterOf(inherited('groups/run')),
      }
    })
  return { runs, files: select(suite, 'suite-files/suite-file').flatMap(({ attributes }) => attributes.path ?? []) }
}

export function takes(run: TestngRun, namespace: string, type: string, method: string, groups: string[]): boolean {
  const qualified = namespace ? `${namespace}.${type}` : type
  const isListed =
    run.packages.some(
      (name) => name === namespace || (name.endsWith('.*') && `${namespace}.`.startsWith(name.slice(0, -1))),
    ) || run.classes.some(({ name, methods }) => name === qualified && passes(methods, [method]))
  return isListed && passes(run.groups, groups)
}

function namesOf(elements: XmlElement[]): string[] {
  return elements.flatMap(({ attributes }) => attributes.name ?? [])
}

function filterOf(holders: XmlElement[]): Filter {
  const names = (kind: string) => namesOf(holders.flatMap((holder) => select(holder, kind)))
  return { includes: names('include'), excludes: names('exclude') }
}

function passes({ includes, excludes }: Filter, names: string[]): boolean {
  const isHit = (pattern: string) => names.some((name) => fits(pattern, name))
  return (includes.length === 0 || includes.some(isHit)) && !excludes.some(isHit)
}

/** The names are regular expressions. A project's own could take any time to run, so only `.*` is understood. */
function fits(pattern: string, name: string): boolean {
  const parts = pattern.split('.*')
  let at = 0
  for (const part of parts) {
    at = name.indexOf(part, at)
    if (at < 0) return false
    at += part.length
  }
  return parts.length === 1 ? name === pattern : name.startsWith(parts[0] ?? '') && name.endsWith(parts.at(-1) ?? '')
}
