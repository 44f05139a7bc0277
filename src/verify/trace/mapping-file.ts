import { posix } from 'node:path'
import { TeaError } from '../../errors.ts'
import { indexBy } from '../../maps.ts'
import { parseJson } from '../../parse.ts'
import { readTreeFile } from '../../store/tree.ts'
import { isSameId, normaliseId, qualifyId } from '../criteria/ids.ts'
import type { Criterion } from '../criteria/model.ts'
import { checkClaim } from './citations.ts'
import { type Claim, checkPriority, countedRecords, isSameText } from './claims.ts'
import { describeFindings, type Finding, listSome } from './findings.ts'
import { type MappingEntry, MappingSchema } from './mapping.ts'
import type { Frozen, Survey } from './survey.ts'
import type { Problem, TraceVerdict } from './verdict.ts'

export interface MappedClaims {
  claims: Map<Criterion, Claim>
  setApart: Map<Criterion, Pick<TraceVerdict['setApart'][number], 'status' | 'reason'>>
  problems: Problem[]
}

type Setting = Pick<Survey, 'request' | 'criteria' | 'rankOf' | 'inventory' | 'live' | 'documents'>

/** Checks a person's mapping file as strictly as an agent's answer, except that it may leave criteria out. */
export async function readMappingFile(frozen: Frozen, setting: Setting): Promise<MappedClaims> {
  const mapped: MappedClaims = { claims: new Map(), setApart: new Map(), problems: [] }
  if (!setting.request.mapping || setting.criteria.length === 0) return mapped
  const { file, isShared } = setting.request.mapping
  const entries = parseJson(
    MappingSchema,
    readTreeFile(frozen.objects, frozen.input, file) ?? new Uint8Array(),
    file,
  ).criteria
  const inScope = new Set(setting.criteria)
  const named = indexEveryName(setting.documents.flatMap(({ criteria }) => criteria))
  const live = countedRecords(setting.live)
  const findings: Finding[] = []
  const refuse = (message: string) => findings.push({ code: 'MAPPING_REFUSED', message })
  const note = (code: string, message: string) => mapped.problems.push({ code, message, file, line: null })
  const unconfirmed: string[] = []

  for (const entry of entries) {
    const candidates = candidatesOf(entry, named(entry.id))
    const own = candidates.filter((each) => inScope.has(each))
    const [criterion] = own
    if (!entry.confirmed) {
      if (criterion) unconfirmed.push(criterion.id)
    } else if (candidates.length === 0) {
      if (isShared || entry.document) note('MAPPING_UNMATCHED', `The entry ${entry.id} matches no criterion.`)
      else refuse(`${entry.id} is not a criterion of this project.`)
    } else if (!criterion) {
      // It belongs to another scope.
    } else if (own.length > 1 || (isShared && candidates.some((each) => !isCopyOf(each, criterion)))) {
      refuse(
        `${entry.id} could be ${listSome(
          candidates.map(({ source }) => source),
          ' or ',
          3,
        )}: add its "document" and "story".`,
      )
    } else if (mapped.claims.has(criterion) || mapped.setApart.has(criterion)) {
      refuse(`${criterion.id} has two entries.`)
    } else if (entry.text && !isSameText(entry.text, criterion.text)) {
      note(
        'MAPPING_OUTDATED',
        `${criterion.id} was reworded after its entry was written, so the entry does not count. Check it, and update its "text".`,
      )
    } else if (entry.coverage === 'RETIRED' || entry.coverage === 'VERIFIED-OTHERWISE') {
      const reason = entry.reason?.trim() || entry.rationale?.trim()
      if (reason) mapped.setApart.set(criterion, { status: entry.coverage, reason })
      else refuse(`${criterion.id} is ${entry.coverage} with no "reason".`)
    } else {
      const { id } = criterion
      const { coverage } = entry
      const { tests, ...cited } = await checkClaim(
        setting.inventory,
        { id, coverage, tests: entry.tests },
        live.has(id),
      )
      const { priority, ...ranked } = checkPriority(id, entry.priority, setting.rankOf(criterion))
      findings.push(...cited.findings, ...ranked.findings)
      const rationale = entry.rationale?.trim() || null
      mapped.claims.set(criterion, { coverage, rationale, tests, priority, judgedBy: null, weighedLive: [] })
    }
  }
  if (findings.length > 0) {
    throw new TeaError('MAPPING_REFUSED', `The mapping file ${file} does not hold: ${describeFindings(findings)}`, {
      hint: 'Correct or remove those entries.',
      file,
    })
  }
  if (unconfirmed.length > 0) {
    note('MAPPING_UNCONFIRMED', `The entries for ${listSome(unconfirmed)} count once their "confirmed" is true.`)
  }
  return mapped
}

/** Finds every criterion that an id could mean, in any document. */
function indexEveryName(criteria: Criterion[]): (id: string) => Criterion[] {
  const index = indexBy(
    criteria,
    ({ id, localId, story }) => new Set([id, localId, ...(story ? [qualifyId(story, localId)] : [])].map(normaliseId)),
  )
  return (id) => index.get(normaliseId(id)) ?? []
}

function isOfStory(criterion: Criterion, story: string | null | undefined): boolean {
  return !story || (criterion.story !== null && isSameId(criterion.story, story))
}

function candidatesOf(entry: MappingEntry, named: Criterion[]): Criterion[] {
  const document = entry.document && posix.normalize(entry.document.replaceAll('\\', '/'))
  const placed = named.filter(
    (criterion) => (!document || criterion.path === document) && isOfStory(criterion, entry.story),
  )
  // Where one story uses an id twice, only the text tells the two apart.
  const worded = placed.filter(({ text }) => entry.text && isSameText(entry.text, text))
  return worded.length > 0 ? worded : placed
}

/** A story's criteria may be written both in its own file and in the list of epics. */
function isCopyOf(a: Criterion, b: Criterion): boolean {
  return a === b || (a.story !== null && a.story === b.story && a.hash === b.hash)
}
