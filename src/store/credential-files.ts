const ENV_FILE = /^(\.env([._-].+)?|.+\.env|\.envrc|\.dev\.vars)$/i
const TEMPLATE = /(^|[._-])(examples?|samples?|templates?|tmpl|dist|schema)([._-]|$)/i
const SOURCE_FILE = /\.([cm]?[jt]sx?|py|go|rs|md)$/i
const ALWAYS = /^(id_(rsa|dsa|ecdsa|ed25519)(_sk)?|[._]netrc|\.pgpass|\.git-credentials|\.htpasswd|\.vault-token)$/i
const KEY_STORE = /\.(p12|pfx|jks|keystore|ppk|kdbx|tfstate|tfstate\.backup)$/i
const LOGIN_FILE =
  /(^|\/)(\.aws\/credentials|\.docker\/config\.json|\.kube\/config|\.codex\/auth\.json|\.credentials\.json)$/
const REGISTRY_SETTINGS = /^\.(npmrc|yarnrc(\.yml)?|pypirc)$/
const LITERAL_TOKEN = /(_authToken|_auth|_password|npmAuthToken|npmAuthIdent|password)"?\s*[=:]\s*["']?[^\s"'$]/i
const PRIVATE_KEY = /-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----/
const KEY_FILE = /\.(pem|key|crt|cer|asc|p8)$/i
const CHANGED_PATH = /"file"\s*:\s*"([^"]+)"|"([^"]+)"\s*:\s*"[0-9a-f]{64}"/g
const MAX_KEY_BYTES = 64 << 10

/**
 * Whether a file exists to hold a secret, and so is frozen by name only. Source code that merely contains one is kept,
 * because a verdict may rest on it; the scan of whatever leaves the store covers that.
 */
export function isCredentialFile(path: string, content?: Buffer): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1)
  if (ENV_FILE.test(name) && !TEMPLATE.test(name) && !SOURCE_FILE.test(name)) return true
  if (ALWAYS.test(name) || KEY_STORE.test(name) || LOGIN_FILE.test(path)) return true
  if (!content || content.length > MAX_KEY_BYTES) return false
  if (REGISTRY_SETTINGS.test(name)) return LITERAL_TOKEN.test(content.toString())
  if (KEY_FILE.test(name) || content.toString('latin1', 0, 24).includes('-----BEGIN ')) {
    return PRIVATE_KEY.test(content.toString('latin1'))
  }
  if (!name.endsWith('.json')) return false
  if (content.includes('"private_key"') && PRIVATE_KEY.test(content.toString('latin1'))) return true
  // A saved change plan or receipt that touches a credential file holds its new text or its plain hash.
  if (!content.includes('"operations"')) return false
  return [...content.toString().matchAll(CHANGED_PATH)].some(([, file, hashed]) =>
    isCredentialFile(file ?? hashed ?? ''),
  )
}
