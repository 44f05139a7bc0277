import { escapeRegExp, findSecretShapes, type SecretMatch } from './secret-shapes.ts'

/** A shorter value would be found in ordinary text, and masking it there would garble the evidence. */
const MIN_SECRET_LENGTH = 8
/** A long value is searched for by this many of its first bytes, and then compared. */
const NEEDLE_LENGTH = 24

export interface KnownSecret {
  /** Says where it is from, as in `the value of NPM_TOKEN`. */
  name: string
  value: string
}

/** Finds known values, in the spellings that programs give them, and well-known token shapes. */
export class SecretFinder {
  /** As latin1, so that a character is a byte. */
  readonly spellings: KnownSecret[]
  readonly #anyValue: RegExp | undefined

  constructor(secrets: KnownSecret[]) {
    const names = new Map<string, string>()
    for (const { name, value } of secrets.filter((secret) => secret.value.length >= MIN_SECRET_LENGTH)) {
      // Windows PowerShell writes redirected output as UTF-16.
      for (const bytes of [...spellingsOf(value).map((text) => Buffer.from(text)), Buffer.from(value, 'utf16le')])
        names.set(bytes.toString('latin1'), name)
    }
    this.spellings = Array.from(names, ([value, name]) => ({ name, value }))
    const needles = new Set(this.spellings.map(({ value }) => escapeRegExp(value.slice(0, NEEDLE_LENGTH))))
    this.#anyValue = needles.size > 0 ? new RegExp([...needles].join('|'), 'g') : undefined
  }

  /** Every match in bytes that were decoded as latin1, in order. Matches may overlap. */
  find(text: string): SecretMatch[] {
    const matches = findSecretShapes(text)
    const pattern = this.#anyValue
    if (!pattern) return matches
    pattern.lastIndex = 0
    for (let found = pattern.exec(text); found; found = pattern.exec(text)) {
      const start = found.index
      pattern.lastIndex = start + 1
      for (const { name, value } of this.spellings)
        if (text.startsWith(value, start)) matches.push({ name, start, end: start + value.length })
    }
    return matches.sort((a, b) => a.start - b.start)
  }
}

/** The ways programs print a value: in JSON, in JSON within JSON, in a URL, in XML, in a shell, and as base64. */
function spellingsOf(value: string): string[] {
  const quote = (text: string) => JSON.stringify(text).slice(1, -1)
  const xml = value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;')
  const bytes = Buffer.from(value)
  // Inside longer base64, such as that of `user:password`, only whole groups of three bytes are spelled the same.
  const base64 = [0, 1, 2]
    .map((skip) => bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)).toString('base64'))
    .filter((encoded) => encoded.length >= 12)
  const lines = value.split(/\r?\n/).filter((line) => line.length >= 32 && !/^-----|\s/.test(line))
  const url = encodeURIComponent(value.toWellFormed())
  const shell = value.replaceAll("'", "'\\''")
  return [value, quote(value), quote(quote(value)), url, xml, xml.replaceAll('>', '&gt;'), shell, ...base64, ...lines]
}
