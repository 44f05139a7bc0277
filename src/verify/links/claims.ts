import type { Claim, Handle, Labelling, Via } from './model.ts'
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
  line: number
  via: Via | undefined
  stories: Handle[]
  asides: Handle[]
}

/** A test's claims: its own, its suites' and its banner's, each with the stories around it. */
export function claimsOf(context: Context): Labelling {
  const levels = levelsOf(context)
  const claims = new Map<string, Claim>()
  const denied = new Set<string>()
  // What the levels nearer to the test than this one name.
  const inward: Handle[][] = []
  const allStories = new Set<Handle>()
  const named = levels.map((level) => level.stories).filter((stories) => stories.length > 0)
  let depth = 0
  for (const level of levels) {
    const labelled = level.texts.filter((said) => said.reading.labels.length > 0)
    for (const said of labelled)
      for (const label of said.reading.labels) if (label.stance === 'denies') denied.add(label.id)
    for (const said of labelled) {
      const scopes = named.slice(inward.length)
      if (said.stories?.length) scopes.unshift([...new Set(said.stories)])
      // A test that names its own story is not simply given to the story that its suite's label belongs to.
      const doubts = asidesUpToStory(levels, depth)
      for (const story of allStories) doubts.add(story)
      for (const label of said.reading.labels) {
        if (label.stance !== 'claims' || denied.has(label.id)) continue
        const claim = toClaim(label, level.via ?? said.via)
        if (said.isHint) claim.isHint = true
        if (scopes.length > 0) claim.scopes = scopes
        if (inward.length > 0) claim.fallback = inward[0]
        if (doubts.size > 0) claim.doubts = [...doubts]
        const key = `${claim.id} ${claim.isHint} ${label.qualifiers} ${scopes.join(' ')}`
        if (!claims.has(key)) claims.set(key, claim)
      }
    }
    if (level.stories.length > 0) inward.push(level.stories)
    for (const story of level.stories) allStories.add(story)
    depth++
  }
  return { claims: [...claims.values()], stories: [...allStories] }
}

/** The stories named in passing, from the test outward, until a level at `depth` or beyond has one as its subject. */
function asidesUpToStory(levels: Level[], depth: number): Set<Handle> {
  const asides = new Set<Handle>()
  let at = 0
  for (const level of levels) {
    if (at++ >= depth && level.stories.length > 0) break
    for (const aside of level.asides) asides.add(aside)
  }
  return asides
}

export function toClaim({ id, label, isOpen, isHint, qualifiers }: Label, via: Via): Claim {
  const claim: Claim = { id, label, via }
  if (isOpen) claim.isOpen = isOpen
  if (isHint) claim.isHint = isHint
  if (qualifiers.length > 0) claim.qualifiers = qualifiers
  return claim
}

/** The test itself, then its suites and banners from the nearest outward. */
function levelsOf(context: Context): Level[] {
  const around: Level[] = []

  const { banner, storyBanner } = context
  if (banner) around.push(levelOf([banner.said], banner.line))
  if (storyBanner) {
    const { stories } = storyBanner.said.reading
    const isAboveSuite = enclosing(context).some((outer) => outer.banner?.said === storyBanner.said)
    const holds = storyBanner.heads || isAboveSuite
    around.push({ ...levelOf([], storyBanner.line), [holds ? 'stories' : 'asides']: stories })
  }
  for (const outer of enclosing(context)) around.push(levelOf(outer.shared, outer.line, 'suite'))
  return [levelOf(context.shared.concat(context.own), context.line), ...around.sort((a, b) => b.line - a.line)]
}

function levelOf(texts: Said[], line: number, via?: Via): Level {
  const level: Level = { texts, line, via, stories: [], asides: [] }
  for (const { reading } of texts) {
    for (const story of reading.stories) if (!level.stories.includes(story)) level.stories.push(story)
    for (const story of reading.asides) level.asides.push(story)
  }
  return level
}

function enclosing(context: Context): Context[] {
  return context.outer ? [context.outer, ...enclosing(context.outer)] : []
}
