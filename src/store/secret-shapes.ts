import { indexBy } from '../maps.ts'

/** A kind of credential that can be known by its look. */
export interface SecretShape {
  name: string
  /** Every match begins with one of these, so a stream need hold back nothing else. */
  prefixes: string[]
  /** A regular expression for what follows the prefix, with no capturing group. */
  rest: string
  /** Set if the prefix also ends ordinary words, as `sk-` ends `task-`. */
  startsWord?: true
}

export const MASK = '[masked]'

/** No match is longer. A scan in pieces must overlap them by this much. */
export const MAX_SECRET_LENGTH = 16_384

const PRIVATE_KEY_PREFIX = '-----BEGIN '
const KEY_LABEL = '[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----'
/** What a key's body may hold, also when it is quoted as JSON or source code, or printed with line numbers. */
const KEY_BODY = String.raw`(?:[\w+/=\s\\:,."'>|]|-(?!-))`
/** A key that has begun, and may go on in the next piece of a stream. */
export const OPEN_PRIVATE_KEY = new RegExp(
  `${PRIVATE_KEY_PREFIX}(?:[A-Z0-9 ]{0,40}-{0,5}|${KEY_LABEL}${KEY_BODY}{0,16000}(?:-{1,5}[A-Z0-9 ]{0,44}-{0,4})?)$`,
)

const hasDigit = (characters: string) => `(?=${characters}{0,200}?\\d)`

export const SECRET_SHAPES: SecretShape[] = [
  {
    name: 'private key',
    prefixes: [PRIVATE_KEY_PREFIX],
    rest: String.raw`${KEY_LABEL}(?:${KEY_BODY}{16,16000}-----END ${KEY_LABEL}|(?:\s|\\{1,4}[nr]){1,40}[A-Za-z0-9+/]{32}[\w+/=\r\n\\]{0,15000})`,
  },
  { name: 'Anthropic key', prefixes: ['sk-ant-'], rest: String.raw`[\w-]{16,400}`, startsWord: true },
  {
    name: 'OpenAI key',
    prefixes: ['sk-'],
    rest: String.raw`(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,400}|(?:[a-z]{2,10}-)?${hasDigit('[A-Za-z0-9]')}[A-Za-z0-9]{20}[\w-]{0,400})`,
    startsWord: true,
  },
  { name: 'GitHub token', prefixes: ['ghp_', 'gho_', 'ghu_', 'ghs_', 'ghr_'], rest: '[A-Za-z0-9]{30,255}' },
  { name: 'GitHub token', prefixes: ['github_pat_'], rest: String.raw`${hasDigit('\\w')}\w{40,255}` },
  { name: 'GitLab token', prefixes: ['glpat-', 'glrt-', 'gldt-', 'glptt-'], rest: String.raw`[\w-]{20}[\w.-]{0,300}` },
  { name: 'AWS access key', prefixes: ['AKIA', 'ASIA'], rest: '[A-Z0-9]{16}(?![A-Z0-9])', startsWord: true },
  { name: 'Google API key', prefixes: ['AIza'], rest: String.raw`[\w-]{35}`, startsWord: true },
  { name: 'Google access token', prefixes: ['ya29.', 'GOCSPX-'], rest: String.raw`[\w-]{28}[\w.-]{0,2000}` },
  { name: 'Slack token', prefixes: ['xoxa-', 'xoxb-', 'xoxp-', 'xoxr-', 'xoxs-', 'xapp-'], rest: '\\d[\\w-]{16,250}' },
  { name: 'Slack webhook', prefixes: ['hooks.slack.com/services/'], rest: 'T\\w{5,20}/B\\w{5,20}/\\w{20,40}' },
  {
    name: 'Stripe key',
    prefixes: ['sk_live_', 'rk_live_', 'sk_test_', 'whsec_'],
    rest: '[A-Za-z0-9]{20,250}',
    startsWord: true,
  },
  { name: 'npm token', prefixes: ['npm_'], rest: '[A-Za-z0-9]{36,60}' },
  { name: 'PyPI token', prefixes: ['pypi-AgE'], rest: String.raw`[\w-]{50,2000}` },
  { name: 'Hugging Face token', prefixes: ['hf_'], rest: '[A-Za-z0-9]{34,40}', startsWord: true },
  { name: 'SendGrid key', prefixes: ['SG.'], rest: String.raw`[\w-]{22}\.[\w-]{43}` },
  { name: 'Vault token', prefixes: ['hvs.'], rest: String.raw`${hasDigit('[\\w-]')}[\w-]{24,400}`, startsWord: true },
  { name: 'age key', prefixes: ['AGE-SECRET-KEY-1'], rest: '[A-Z0-9]{58}' },
  {
    name: 'JSON Web Token',
    prefixes: ['eyJ'],
    // The header stops where another token could start, or a run of such starts would be scanned from each of them.
    rest: String.raw`(?:(?![_-]eyJ)[\w-]){8,1000}\.eyJ[\w-]{8,12000}\.[\w-]{16,2000}`,
    startsWord: true,
  },
]

/** What may stand before a word: no letter or digit, unless it ends an escape such as `\n`, `%3D` or a colour. */
const WORD_START = String.raw`(?:^|[^A-Za-z0-9]|\\[nrt]|[\d[]m|%[0-9A-F]{2})`
/** How much of the text before a match decides it. */
export const CONTEXT_LENGTH = 4

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
}

// Searching for the bare prefixes, then trying one shape there, is several times faster than one large expression.
const CANDIDATES = SECRET_SHAPES.flatMap(({ name, prefixes, rest, startsWord }) =>
  prefixes.map((prefix) => ({
    name,
    prefix,
    source: `${startsWord ? `(?<=${WORD_START})` : ''}${escapeRegExp(prefix)}${rest}`,
    pattern: undefined as RegExp | undefined,
  })),
)
const KEY_LENGTH = Math.min(...CANDIDATES.map(({ prefix }) => prefix.length))
const CANDIDATES_BY_KEY = indexBy(CANDIDATES, ({ prefix }) => [prefix.slice(0, KEY_LENGTH)])
const ANY_PREFIX = new RegExp(CANDIDATES.map(({ prefix }) => escapeRegExp(prefix)).join('|'), 'g')

export interface SecretMatch {
  name: string
  start: number
  end: number
}

/** Every token of a known shape, in order. Matches may overlap. Decode bytes as latin1 to get byte offsets. */
export function findSecretShapes(text: string): SecretMatch[] {
  const matches: SecretMatch[] = []
  ANY_PREFIX.lastIndex = 0
  for (let found = ANY_PREFIX.exec(text); found; found = ANY_PREFIX.exec(text)) {
    const start = found.index
    ANY_PREFIX.lastIndex = start + 1
    for (const candidate of CANDIDATES_BY_KEY.get(text.slice(start, start + KEY_LENGTH)) ?? []) {
      if (!text.startsWith(candidate.prefix, start)) continue
      candidate.pattern ??= new RegExp(candidate.source, 'y')
      candidate.pattern.lastIndex = start
      if (!candidate.pattern.test(text)) continue
      const end = candidate.pattern.lastIndex
      if (end > (matches.at(-1)?.end ?? 0)) matches.push({ name: candidate.name, start, end })
    }
  }
  return matches
}

export function maskSecretShapes(text: string): string {
  return maskMatches(text, findSecretShapes(text))
}

export function maskMatches(text: string, matches: SecretMatch[]): string {
  let masked = ''
  let done = 0
  for (const { start, end } of matches) {
    if (start >= done) masked += text.slice(done, start) + MASK
    done = Math.max(done, end)
  }
  return masked + text.slice(done)
}
