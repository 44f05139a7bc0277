import { indexBy } from '../../../../maps.ts'
import type { Block, SourceProject } from '../../model.ts'
import type { Standing } from '../../standing.ts'
import { type Facts, type Group, type Routine, splitCall } from './facts.ts'

/** A parsed file of the project. */
export interface Source<F extends Facts = Facts> {
  path: string
  facts: F
  blocks: Block[]
  routines: Map<string, Routine[]>
}

/** A group, with the file that it is in. */
export interface Owner<F extends Facts = Facts> {
  source: Source<F>
  index: number
  group: Group
}

/** A routine that a call may mean. It is not `sure` if only the name fits, and the receiver's type is unknown. */
export interface Target<F extends Facts = Facts> {
  source: Source<F>
  routine: Routine
  sure: boolean
}

/** One way in which a test is run: by itself, in its own class, or in a class that inherits it. */
export interface Run<F extends Facts = Facts> {
  /** The file that the runner collects. */
  source: Source<F>
  owner: Owner<F> | undefined
  test: Routine
  /** Its own, and those of its classes. */
  tags: string[]
}

/** How one language ties files together. */
export interface Rules<F extends Facts = Facts> {
  /** The project files that a file uses directly. */
  imports(source: Source<F>, code: Codebase<F>): Promise<string[]>
  /** Resolves a call that no enclosing class answers. By default, by its name in the file and the helpers it imports. */
  lookup?(call: string, source: Source<F>, code: Codebase<F>): Promise<Target<F>[] | undefined>
  /** What runs before a test, beside the hooks of its classes and its file. */
  setup?(run: Run<F>, code: Codebase<F>): Promise<Target<F>[]>
  /** Whether the runner collects a class that is not abstract. By default it does. */
  collects?(owner: Owner<F>, code: Codebase<F>): Promise<boolean>
  /** What the runner's configuration does to a test. */
  configured(run: Run<F>, code: Codebase<F>): Promise<Standing | undefined>
  /** Whether a class takes over the skips and tags of its bases. */
  inheritsMarks?: boolean
}

/** The files of one language in a project, with the look-ups that cross them. Each answer is worked out once. */
export class Codebase<F extends Facts = Facts> {
  readonly #answers = new Map<unknown, Map<string, unknown>>()

  constructor(
    readonly project: SourceProject<F>,
    readonly rules: Rules<F>,
    /** Whether a path is a file of this language that holds tests or their helpers. */
    readonly isTestCode: (path: string) => boolean,
  ) {}

  /** Remembers the answer to one question about one subject. */
  once<T>(subject: unknown, question: string, compute: () => T): T {
    let answers = this.#answers.get(subject)
    if (!answers) {
      answers = new Map()
      this.#answers.set(subject, answers)
    }
    const known = answers.get(question)
    if (known !== undefined || answers.has(question)) return known as T
    const answer = compute()
    answers.set(question, answer)
    return answer
  }

  source(path: string): Promise<Source<F> | undefined> {
    return this.once(path, 'source', async () => {
      const file = await this.project.parsed(path)
      if (!file) return undefined
      return {
        path,
        facts: file.facts,
        blocks: file.blocks,
        routines: indexBy(file.facts.routines, ({ name }) => [name]),
      }
    })
  }

  async sources(paths: readonly string[]): Promise<Source<F>[]> {
    return (await Promise.all(paths.map((path) => this.source(path)))).filter((source) => source !== undefined)
  }

  testCode(): Promise<Source<F>[]> {
    return this.once(this, 'test code', () => this.sources(this.project.paths.filter(this.isTestCode)))
  }

  imports(source: Source<F>): Promise<string[]> {
    return this.once(source, 'imports', async () =>
      [...new Set(await this.rules.imports(source, this))].filter((path) => path !== source.path).sort(),
    )
  }

  /** The test code that a file imports. */
  helpers(source: Source<F>): Promise<Source<F>[]> {
    return this.once(source, 'helpers', async () => this.sources((await this.imports(source)).filter(this.isTestCode)))
  }

  owner(source: Source<F>, index: number | undefined): Owner<F> | undefined {
    const group = index === undefined ? undefined : source.facts.groups[index]
    return group && this.once(group, 'owner', () => ({ source, index: index as number, group }))
  }

  owners(source: Source<F>): Owner<F>[] {
    return source.facts.groups.map((_, index) => this.owner(source, index) as Owner<F>)
  }

  /** The classes of that name which a file can see, its own first. */
  async classesNamed(name: string, source: Source<F>): Promise<Owner<F>[]> {
    const visible = await this.once(source, 'classes', async () =>
      indexBy(
        [source, ...(await this.helpers(source))].flatMap((file) => this.owners(file)),
        ({ group }) => [group.name],
      ),
    )
    return visible.get(name) ?? []
  }

  /** A class, its other parts and all that it inherits from, nearest first. */
  lineage(owner: Owner<F>): Promise<Owner<F>[]> {
    return this.once(owner, 'lineage', async () => {
      const line = new Set([owner])
      for (const member of line) {
        const { group, source } = member
        for (const part of group.partial ? await this.classesNamed(group.name, source) : []) line.add(part)
        for (const name of group.bases) {
          const base = (await this.classesNamed(name, source)).find((found) => found !== member)
          if (base) line.add(base)
        }
      }
      return [...line]
    })
  }

  /** A group and those around it, innermost first. */
  nesting(owner: Owner<F> | undefined): Owner<F>[] {
    const groups = []
    for (let next = owner; next; next = this.owner(next.source, next.group.outer)) groups.push(next)
    return groups
  }

  /** A group and those around it, each with all that it inherits from. */
  classesAround(owner: Owner<F> | undefined): Promise<Owner<F>[]> {
    return this.once(owner, 'classes around', async () =>
      (await Promise.all(this.nesting(owner).map((member) => this.lineage(member)))).flat(),
    )
  }

  /** Every class that inherits from this one. */
  heirs(owner: Owner<F>): Promise<Owner<F>[]> {
    return this.once(owner, 'heirs', async () => {
      const byBase = await this.once(this, 'by base', async () =>
        indexBy(
          (await this.testCode()).flatMap((source) => this.owners(source)),
          ({ group }) => group.bases,
        ),
      )
      const family = new Set([owner])
      for (const { group } of family) {
        for (const heir of byBase.get(group.name) ?? [])
          if ((await this.lineage(heir)).includes(owner)) family.add(heir)
      }
      return [...family].slice(1)
    })
  }

  /** The nearest definition of a method, with its overloads. */
  method(name: string, line: Owner<F>[]): Target<F>[] {
    for (const { source, index } of line) {
      const found = named(name, [source], (routine) => routine.group === index)
      if (found.length > 0) return found
    }
    return []
  }

  /** What a call may mean when a routine makes it on behalf of the class `self`. */
  resolve(call: string, { source, routine }: Target<F>, self: Owner<F> | undefined): Promise<Target<F>[]> {
    const home = this.owner(source, routine.group)
    const key = self === home ? `${call}()` : `${call}() ${self?.source.path} ${self?.index}`
    return this.once(home ?? source, key, async () => {
      const { receiver, name } = splitCall(call)
      if (home && receiver === 'super') return this.method(name, (await this.lineage(home)).slice(1))
      if (receiver === 'this') {
        const inherited = self && home && (await this.lineage(self)).includes(home)
        for (const owner of [...(inherited ? [self] : []), ...this.nesting(home)]) {
          const found = this.method(name, await this.lineage(owner))
          if (found.length > 0) return found
        }
      }
      return (await this.rules.lookup?.(call, source, this)) ?? this.#byName(call, source)
    })
  }

  /** A file's helpers, and those of its classes' bases, whose fields it may use without naming their types. */
  #reach(source: Source<F>): Promise<Source<F>[]> {
    return this.once(source, 'reach', async () => {
      const line = (await Promise.all(this.owners(source).map((owner) => this.lineage(owner)))).flat()
      const files = new Set([source, ...line.map((owner) => owner.source)])
      const helpers = await Promise.all([...files].map((file) => this.helpers(file)))
      return [...new Set(helpers.flat())].filter((file) => file !== source)
    })
  }

  async #byName(call: string, source: Source<F>): Promise<Target<F>[]> {
    const { receiver, name } = splitCall(call)
    const [type] = receiver ? await this.classesNamed(receiver, source) : []
    if (type) return this.method(name, await this.lineage(type))
    const fits = (routine: Routine) => receiver === 'this' || (routine.group === undefined) === (receiver === undefined)
    const own = named(name, [source], fits)
    const found =
      own.length > 0 && receiver === undefined ? own : [...own, ...named(name, await this.#reach(source), fits)]
    const isExtension = found.every(({ routine }) => routine.role === 'extension')
    return receiver === undefined || receiver === 'this' || isExtension ? found : unsure(found)
  }
}

export function named<F extends Facts>(
  name: string,
  sources: Source<F>[],
  fits: (routine: Routine) => boolean,
): Target<F>[] {
  return sources.flatMap((source) =>
    (source.routines.get(name) ?? []).filter(fits).map((routine) => ({ source, routine, sure: true })),
  )
}

export function unsure<F extends Facts>(targets: Target<F>[]): Target<F>[] {
  return targets.map((target) => ({ ...target, sure: false }))
}
