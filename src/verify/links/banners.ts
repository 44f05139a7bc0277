import type { Context, Said } from './claims.ts'

export interface Banner {
  line: number
  untilLine: number
  said: Said
  isPlain: boolean
  /** No code stands between it and the next comment. */
  isBare: boolean
}

/** A block's own comment that could be read as the start of a new section. */
export interface Heading {
  opensWithId: boolean
  ids: string[]
}

/** Follows the banners down a file. Blocks must be asked about in source order. */
export class BannerReach {
  readonly #banners: Banner[]
  #next = 0
  #current: Banner | undefined
  /** The last banner that named a story. It `heads` the banners below it if it had no blocks of its own. */
  #story: { banner: Banner; heads: boolean } | undefined

  constructor(banners: Banner[]) {
    this.#banners = banners
  }

  at(line: number, heading?: Heading): Pick<Context, 'banner' | 'storyBanner'> {
    let isFresh = false
    for (let banner = this.#banners[this.#next]; banner && banner.line < line; banner = this.#banners[++this.#next]) {
      if (isFresh && this.#story && this.#story.banner === this.#current) this.#story.heads = this.#story.banner.isBare
      if (banner.said.reading.stories.length > 0) this.#story = { banner, heads: false }
      this.#current = banner
      isFresh = true
    }
    const current = this.#current
    if (current && heading && !isFresh) {
      const isOtherId =
        heading.opensWithId && !current.said.reading.labels.some((label) => heading.ids.includes(label.id))
      if (current.isPlain || (isOtherId && current.said.reading.labels.length > 0)) this.#current = undefined
    }
    if (this.#current && this.#current.untilLine < line) this.#current = undefined
    if (this.#story && this.#story.banner.untilLine < line) this.#story = undefined
    const story = this.#story?.banner === this.#current ? undefined : this.#story
    return { banner: this.#current, storyBanner: story && { ...story.banner, heads: story.heads } }
  }
}
