/** A file's name without its last extension: `1.3.story.md` gives `1.3.story`. */
export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1).replace(/(?<=.)\.[^.]*$/, '')
}

export function isRequirementsName(path: string): boolean {
  return /\.(md|markdown|feature)$/i.test(path)
}

/** The story that a file is named for: `4-2-refunds.md`, `1.3.story.md`, `spec-5-2-queue.md`. A date is none. */
export function storyIdOfName(path: string): string | undefined {
  return /^(?:(?:story|spec)[-._ ])?(\d{1,3}[a-z]?(?:-\d{1,3}[a-z]?|(?:\.\d{1,3}[a-z]?)+))(?:[-._ ]|$)/i.exec(
    baseName(path),
  )?.[1]
}

export function epicIdOfName(path: string): string | undefined {
  return /^epic[-._ ]?(\d+[a-z]?(?:\.\d+)*)(?:[-._ ]|$)/i.exec(baseName(path))?.[1]
}

/** The epic in a story's number: `4` for `4.2`, `4.5` for `4.5.1`. */
export function epicOfStory(story: string): string | null {
  return /^(\d.*)[.-][^.-]+$/.exec(story)?.[1] ?? null
}

/** Lower-case letters and digits with single hyphens, at most 64 characters. */
export function slug(text: string): string {
  const words = text.toLowerCase().match(/[a-z0-9]+/g) ?? []
  return words.join('-').slice(0, 64).replace(/-$/, '')
}
