import { TeaError } from '../../errors.ts'
import { sha256 } from '../../store/link.ts'
import { baseName, epicIdOfName, slug, storyIdOfName } from './file-names.ts'
import { isSameId, normaliseId } from './ids.ts'
import type { RequirementDocument } from './model.ts'
import { findPart } from './select.ts'
import { readOwner } from './vocabulary.ts'

export const GATE_TYPES = ['story', 'epic', 'release', 'hotfix'] as const
export type GateType = (typeof GATE_TYPES)[number]

/** What a trace is about, and the key that its reports are named by. */
export interface Target {
  type: GateType
  id: string
  label: string
  runScope: GateType | 'system'
  runKey: string
  document: string | null
  /** The story or epic that `--target-id` picked out of the document. */
  narrowedTo: string | null
}

export interface TargetOptions {
  document?: RequirementDocument | undefined
  targetId?: string | undefined
  gateType?: GateType | undefined
}

const MAX_KEY_BYTES = 150

export function identifyTarget({ document, targetId: typed, gateType }: TargetOptions): Target {
  const targetId = typed?.trim()
  if (targetId !== undefined && normaliseId(targetId) === '') {
    throw new TeaError('INVALID_TARGET_ID', `--target-id ${JSON.stringify(typed)} has no letter or digit.`, {
      hint: 'Give an id such as 4.2, or leave the option out.',
    })
  }
  if (!document) {
    const type = gateType ?? 'story'
    if (targetId === undefined)
      return { type, id: '', label: '', runScope: 'system', runKey: 'system', document: null, narrowedTo: null }
    return {
      type,
      id: targetId,
      label: labelOf(type, targetId),
      runScope: type,
      runKey: `${type}-${keyOf(targetId)}`,
      document: null,
      narrowedTo: null,
    }
  }
  const { path, title } = document
  const part = findPart(document, targetId, gateType)
  if (part) {
    const { kind, id } = part
    const name = (kind === 'story' ? document.stories : document.epics).find((one) => one.id === id)?.title
    const label = name ? `${labelOf(kind, id)}: ${name}` : labelOf(kind, id)
    // `US1` and Kiro's `1` come again in every feature's document.
    const key = kind === 'epic' || /\d[.-]\d/.test(id) ? keyOf(id) : `${pathKey(path)}-${keyOf(id)}`
    return { type: kind, id, label, runScope: kind, runKey: `${kind}-${key}`, document: path, narrowedTo: id }
  }
  const type = gateType ?? inferType(document)
  const ownId = inferId(document, type)
  const id = targetId ?? ownId ?? pathKey(path)
  let key = keyOf(id)
  if (type === 'story')
    key = ownId === undefined && !/^story[-.]/i.test(baseName(path)) ? pathKey(path) : nameKey(baseName(path))
  return {
    type,
    id,
    label: title ?? labelOf(type, id),
    runScope: type,
    runKey: `${type}-${key}`,
    document: path,
    narrowedTo: null,
  }
}

/**
 * Keeps two targets from sharing reports. `ownerOf` gives the target that last used a key, if it is still there. A key
 * that another document or id holds gets a suffix that depends on this target alone.
 */
export function resolveRunKey(
  target: Target,
  ownerOf: (key: string) => Pick<Target, 'document' | 'id'> | undefined,
): Target {
  const own = `${target.runKey}-${sha256(`${target.document ?? ''}\n${normaliseId(target.id)}`).slice(0, 8)}`
  const owner = ownerOf(target.runKey)
  const isSame = (other: Pick<Target, 'document' | 'id'>) =>
    other.document === target.document &&
    (isSameId(other.id, target.id) || (target.document !== null && target.narrowedTo === null))
  const isTaken = owner ? !isSame(owner) : ownerOf(own) !== undefined
  return isTaken ? { ...target, runKey: own } : target
}

function inferType({ path, title }: RequirementDocument): GateType {
  const word = /^[^\p{L}\d]*(story|epic|release|hotfix)\b/iu.exec(title ?? '')?.[1]?.toLowerCase()
  const kind = readOwner(title ?? '')?.kind
  const base = baseName(path)
  if (word === 'story' || kind === 'story' || /^story[-.]/i.test(base) || (kind !== 'epic' && storyIdOfName(path)))
    return 'story'
  if (word === 'epic' || kind === 'epic' || /^epic[-.]/i.test(base)) return 'epic'
  return word === 'release' || word === 'hotfix' ? word : 'story'
}

function inferId({ path, title }: RequirementDocument, type: GateType): string | undefined {
  if (type === 'release' || type === 'hotfix') {
    return new RegExp(`\\b${type}:? +(\\S*[\\p{L}\\d])`, 'iu').exec(title ?? '')?.[1]
  }
  const owner = readOwner((title ?? '').replace(new RegExp(`^.*?(?=\\b${type} \\d)`, 'i'), ''))
  if (owner?.kind === type) return owner.id
  if (type === 'story') return storyIdOfName(path)
  return (
    epicIdOfName(path) ??
    (/^epic\b/i.test(title ?? '') || /^epic[-.]/i.test(baseName(path))
      ? slug(title ?? baseName(path)) || undefined
      : undefined)
  )
}

const labelOf = (type: GateType, id: string) => `${type[0]?.toUpperCase()}${type.slice(1)} ${id}`

/** A slug, with a hash where it would lose letters or the end of a long text. */
function keyOf(text: string): string {
  const key = slug(text)
  const isWhole = key.length < 63 && !/(?![a-z0-9])[\p{L}\p{N}]/u.test(text.toLowerCase())
  return isWhole ? key : [slug(key.slice(0, 54)), sha256(text.normalize('NFC')).slice(0, 8)].filter(Boolean).join('-')
}

function pathKey(path: string): string {
  return keyOf(path.replace(/\.(md|markdown)$/i, ''))
}

/** A file's own name, less what a ref or a file name cannot hold. */
function nameKey(base: string): string {
  const key = base.normalize('NFC').replace(/[\p{C}<>:"\\|?*~]+/gu, '-')
  return Buffer.byteLength(key) > MAX_KEY_BYTES ? keyOf(base) : key
}
