import { TeaError } from '../../errors.ts'
import { isWithin } from '../../store/names.ts'
import { isFileEntry, walkTree } from '../../store/tree.ts'
import { type FrozenProject, readDocument } from './document.ts'
import { isRequirementsName } from './file-names.ts'
import type { Criterion, RequirementDocument } from './model.ts'
import { mergeDocuments } from './project-set.ts'
import { isIn, matchPart, noCriteria, unknownTarget } from './select.ts'

export interface Discovery {
  /** Without the stories and criteria that another document supersedes. */
  documents: RequirementDocument[]
  criteria: Criterion[]
  /** Files that look like requirements and could not be read. A gate over the rest would be incomplete. */
  unreadable: { path: string; reason: string }[]
}

const OTHER_FOLDER =
  /^(node_modules|vendor|third[-_]party|site-packages|dist|_?bmad(-core|-method)?|web-bundles|expansion-packs|_*(test-?)?fixtures?_*|testdata|test-data|__snapshots__|test-artifacts|retrospectives?)$/i
/** These hold requirements only by exception: as Gherkin, or as a feature of that name among the specs. */
const SUPPORT_FOLDER =
  /^(_*tests?_*|e2e|templates?|examples?|samples?|qa|gates|assessments|checklists?|skills|prompts|reviews|research)$/i
const REQUIREMENTS_FOLDER = /^(specs?|stories|epics|prd|requirements|features)$/i
const REQUIREMENTS_NAME = /^(\d{1,3}[a-z]?[.-]\d{1,3}\b|(story|spec|epics?|prd|requirements|srs)\b)/i
const NEVER_NAME =
  /(^|[-_.])(template|tmpl|retro|retrospective|validation-report|code-review|context)([-_.][\d-]+)?\.\w+$|^(traceability-|test-design|test-review|nfr-assess|atdd-|gate-waivers)/i
const OTHER_NAME =
  /(^|[-_. ])(changelog|contributing|agents|claude|gemini|skill|architecture|design|plan|tasks|research|quickstart|checklist|report|review|validation|readiness|retro|retrospective|template|prompts?|guide|proposal|brief|summary|traceability|deferred|session|strategy)([-_. ]|$)/i

/** Finds the project's requirements in a frozen tree: each story and epic once, with ids that are unique among them. */
export async function discoverRequirements(
  { objects, input, memo }: FrozenProject,
  { exclude = [] }: { exclude?: string[] } = {},
): Promise<Discovery> {
  const isExcluded = (path: string) => exclude.some((folder) => folder !== '' && isWithin(path, folder))
  const enter = (path: string) => !isExcluded(path) && mayHoldRequirements(path)
  const found: RequirementDocument[] = []
  const unreadable: Discovery['unreadable'] = []
  for (const [path, entry] of walkTree(objects, input, '', enter)) {
    if (!isFileEntry(entry) || !isCandidate(path)) continue
    const result = await memo(`requirements ${entry.link.hash} ${path}`, () =>
      readCandidate(path, objects.read(entry.link)),
    )
    if (typeof result === 'string') unreadable.push({ path, reason: result })
    else if (result) found.push(result)
  }
  const documents = mergeDocuments(found)
  return { documents, criteria: documents.flatMap(({ criteria }) => criteria), unreadable }
}

/** The criteria of the story or epic that `targetId` names; all of them for a release or a hotfix. */
export function selectFromProject(
  { documents, criteria }: Discovery,
  targetId?: string,
  gateType?: string,
): Criterion[] {
  if (criteria.length === 0) throw noCriteria('The project')
  if (targetId === undefined || gateType === 'release' || gateType === 'hotfix') return criteria
  const part = matchPart(documents, targetId, gateType)
  if (!part) throw unknownTarget(documents, targetId, 'the project')
  const selected = criteria.filter((criterion) => isIn(criterion, part))
  if (selected.length === 0) throw noCriteria(`The ${part.kind} ${part.id}`)
  return selected
}

function mayHoldRequirements(folder: string): boolean {
  const [name = '', parent = ''] = folder.split('/').reverse()
  if (parent === '.kiro' || parent === '.specify') return name === 'specs'
  if (name.startsWith('.')) return ['.kiro', '.specify', '.bmad-output', '.bmad-ephemeral'].includes(name)
  return !OTHER_FOLDER.test(name)
}

function isCandidate(path: string): boolean {
  if (!isRequirementsName(path)) return false
  const folders = path.split('/')
  const name = folders.pop() ?? ''
  if (/\.feature$/i.test(name)) return !folders.some((folder) => /^(templates?|examples?)$/i.test(folder))
  if (/^\.(kiro|specify)$/.test(folders.at(-1) ?? '')) return false
  const isNamed = REQUIREMENTS_NAME.test(name)
  const isFeature = (at: number) =>
    isNamed && at === folders.length - 1 && REQUIREMENTS_FOLDER.test(folders[at - 1] ?? '')
  if (folders.some((folder, at) => SUPPORT_FOLDER.test(folder) && !isFeature(at))) return false
  // A story may well be about templates or reviews, so a numbered file is judged by its content.
  if (/^((story|spec)[-.])?\d{1,3}[a-z]?[.-]\d{1,3}\b/i.test(name)) return true
  if (NEVER_NAME.test(name) && !/^epic-\d+-(?!retro|context|\d).+-/i.test(name)) return false
  return isNamed || REQUIREMENTS_FOLDER.test(folders.at(-1) ?? '') || !OTHER_NAME.test(name)
}

/** The document, or why it cannot be read, or null if it holds no requirements. */
async function readCandidate(path: string, bytes: Uint8Array): Promise<RequirementDocument | string | null> {
  try {
    const document = await readDocument(path, bytes)
    const isReport =
      /^\W*((code|qa|story|test|senior developer) (review|validation|design)|traceability|validation report|atdd|retrospective)\b/i.test(
        document.title ?? '',
      )
    const isTemplate = /\{\{.*\}\}|\[FEATURE( NAME)?\]/.test(document.title ?? '')
    return (document.criteria.length > 0 || document.stories.length > 0) && !isReport && !isTemplate ? document : null
  } catch (error) {
    if (!(error instanceof TeaError)) throw error
    const [name = '', folder = ''] = path.split('/').reverse()
    return REQUIREMENTS_NAME.test(name) || REQUIREMENTS_FOLDER.test(folder) || name.endsWith('.feature')
      ? error.message
      : null
  }
}
