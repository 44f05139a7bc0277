import type { Claim, Handle, Via } from './model.ts'
import type { Label, Reading } from './reading.ts'

/** One text about a block. */
export interface Said {
  via: Via
  reading: Reading
  /** Its ids are only a reason to suggest the test. */
  isHint?: boolean
  /** The stories of the comment that a pair was taken from. */
  stories?: Handle[]
}

/** All that is said of one block. */
export interface Context {
  line: number
  /** Also true of the blocks inside it. */
  shared: Said[]
  own: Said[]
  outer: Context | undefined
  banner: { line: number; said: Said } | undefined
  /** An earlier banner that named a story, and whose reach has ended. */
  storyBanner: { line: number; said: Said; heads: boolean } | undefined
}

interface Level {
  texts: Said[]
  via?: Via
  stories: Handle[]
  asides: Handle[]
}

/** A test's claims: its own, its suites' and its banner's, each with the stories around it. */
export function claimsOf(context: Context): { claims: Claim[]; stories: Handle[] } {
  const levels = levelsOf(context)
  const claims = new Map<string, Claim>()
  const denied = new Set<string>()
  for (const [depth, level] of levels.entries()) {
    const labelled = level.texts.filter((said) => said.reading.labels.length > 0)
    if (labelled.length === 0) continue
    for (const label of labelled.flatMap((said) => said.reading.labels))
      if (label.stance === 'denies') denied.add(label.id)
    const outward = levels
      .slice(depth)
      .map((each) => each.stories)
      .filter((stories) => stories.length > 0)
    const inward = levels
      .slice(0, depth)
      .map((each) => each.stories)
      .filter((stories) => stories.length > 0)
    const nearest = levels.findIndex((each, at) => at >= depth && each.stories.length > 0)
    const asides = levels.slice(0, nearest < 0 ? undefined : nearest).flatMap((each) => each.asides)
    for (const said of labelled) {
      const scopes = [...(said.stories?.length ? [[...new Set(said.stories)]] : []), ...outward]
      // A test that names its own story is not simply given to the story that its suite's label belongs to.
      const doubts = [...new Set([...asides, ...inward.flat()])]
      for (const label of said.reading.labels) {
        if (label.stance !== 'claims' || denied.has(label.id)) continue
        const claim = toClaim(label, level.via ?? said.via)
        if (said.isHint) claim.isHint = true
        if (scopes.length > 0) claim.scopes = scopes
        if (inward.length > 0) claim.fallback = inward[0]
        if (doubts.length > 0) claim.doubts = doubts
        const key = `${claim.id} ${claim.isHint} ${label.qualifiers} ${scopes.join(' ')}`
        if (!claims.has(key)) claims.set(key, claim)
      }
    }
  }
  return { claims: [...claims.values()], stories: [...new Set(levels.flatMap((level) => level.stories))] }
}

export function toClaim({ id, label, isOpen, isHint, qualifiers }: Label, via: Via): Claim {
  return {
    id,
    label,
    via,
    ...(isOpen && { isOpen }),
    ...(isHint && { isHint }),
    ...(qualifiers.length > 0 && { qualifiers }),
  }
}

/** The test itself, then its suites and banners from the nearest outward. */
function levelsOf(context: Context): Level[] {
  const around: (Level & { line: number })[] = []

  const { banner, storyBanner } = context
  if (banner) around.push({ ...levelOf([banner.said]), line: banner.line })
  if (storyBanner) {
    const { stories } = storyBanner.said.reading
    const isAboveSuite = enclosing(context).some((outer) => outer.banner?.said === storyBanner.said)
    const holds = storyBanner.heads || isAboveSuite
    around.push({ line: storyBanner.line, texts: [], stories: holds ? stories : [], asides: holds ? [] : stories })
  }
  for (const outer of enclosing(context)) around.push({ ...levelOf(outer.shared), line: outer.line, via: 'suite' })
  return [levelOf([...context.shared, ...context.own]), ...around.sort((a, b) => b.line - a.line)]
}

function levelOf(texts: Said[]): Level {
  const level: Level = { texts, stories: [], asides: [] }
  for (const { reading } of texts) {
    for (const story of reading.stories) if (!level.stories.includes(story)) level.stories.push(story)
    for (const story of reading.asides) level.asides.push(story)
  }
  return level
}

function enclosing(context: Context): Context[] {
  return context.outer ? [context.outer, ...enclosing(context.outer)] : []
}
