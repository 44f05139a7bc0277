import { discoverRequirements } from '../../verify/criteria/discover.ts'
import type { FrozenProject } from '../../verify/criteria/document.ts'
import { isIn, matchPart } from '../../verify/criteria/select.ts'
import { linkTests } from '../../verify/links/link-tests.ts'
import { type Inventory, takeInventory } from '../../verify/tests/inventory.ts'
import type { Test } from '../../verify/tests/model.ts'
import { judgementKey } from '../../verify/trace/judgements.ts'
import type { TraceRequest } from '../../verify/trace/request.ts'
import { reportFolder } from '../../verify/trace/vocabulary.ts'

export interface Links {
  inventory: Inventory
  /** The labelled tests of every criterion of the project, by `judgementKey`. */
  tests: Map<string, Test[]>
  /** The documents that a trace with no target would read, for one story or epic or for all. */
  documentsOf(targetId: string | null): string[]
}

/** Links every criterion of the project, with the folders of one request. */
export async function linkProject(frozen: FrozenProject, { testDirs, artifactRoot }: TraceRequest): Promise<Links> {
  const { documents, criteria, unreadable } = await discoverRequirements(frozen, {
    exclude: [reportFolder(artifactRoot)],
  })
  const inventory = await takeInventory({ ...frozen, testDirs })
  const { byCriterion } = linkTests({ inventory, documents, criteria, suggests: false })
  return {
    inventory,
    tests: new Map(
      criteria.map((each) => [judgementKey(each), byCriterion.get(each)?.links.map(({ test }) => test) ?? []]),
    ),
    documentsOf(targetId) {
      const part = targetId === null ? undefined : matchPart(documents, targetId)
      return [...criteria.filter((each) => !part || isIn(each, part)), ...unreadable].map(({ path }) => path)
    },
  }
}
