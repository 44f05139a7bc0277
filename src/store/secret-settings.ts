const SECRET_WORD =
  /(^|_)(KEYS?|PASS|PWD|PW|PAT|AUTH|AUTHORIZATION|DSN|SALT|COOKIE|JWT|BEARER|WEBHOOK)(_|$)|SECRET|TOKEN(?!IZ)|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|CONNECTION_?STRING/
/** Names that describe a secret and do not hold one, such as `KEY_FILE` or `AUTH_PROVIDER`. */
const DESCRIBING_WORD =
  /^(OLD)?PWD$|^GIT_CONFIG_KEY|^(GITHUB_)?SECRET_SOURCE$|_(FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|EMAIL|HOST|DOMAIN|TYPE|MODE|METHOD|PROVIDER|REGION|ALGORITHM|PREFIX|TTL|ENABLED)$/
export const PLAIN_ADDRESS = /^[a-z][\w+.-]*:\/\/[^/@?]*(\/[\w.-]{0,15})*$/i
const URL_PASSWORD = /:\/\/[^/\s:@]*:([^\s/]+)@|[?&;](?:password|pwd|token|key|sig|secret|api_?key)=([^\s&;]+)/gi

/** The secrets in one setting: its value if its name says so, and any password in an address. */
export function secretsIn(name: string, text: string): string[] {
  const value = text.trim()
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/\W/g, '_')
    .toUpperCase()
  const passwords = [...value.matchAll(URL_PASSWORD)].map((match) => match[1] ?? match[2] ?? '')
  const decoded = passwords.map((password) => new URLSearchParams(`p=${password}`).get('p') ?? '')
  const isPath = /^(\/|\.\.?\/|~\/)[a-z\d._/-]*$/.test(value)
  const isSecret = SECRET_WORD.test(words) && !DESCRIBING_WORD.test(words) && !isPath && !PLAIN_ADDRESS.test(value)
  return [...passwords, ...decoded, ...(isSecret ? [value] : [])]
}
