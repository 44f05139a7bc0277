const ENV_FILE = /^((\.env|\.envrc|\.dev\.vars|\.flaskenv)([._-].+)?|.+\.env(\.(local|dev|prod|production|staging))?)$/i
/** What editors, file managers and people add to the name of a copy: `.env~`, `.env - Copy`, `id_rsa.bak`, `.env (1)`. */
const COPY_SUFFIX = /(~|#|\.(bak|backup|old|orig|save|sw[a-p]|txt)|( -)? copy( \d+)?| \(\d+\)){1,3}$/i
const TEMPLATE = /(^|[._-])(examples?|samples?|templates?|tmpl|dist|schema)([._-]|$)/i
const SOURCE_FILE = /\.([cm]?[jt]sx?|py|go|rs|md)$/i
const ALWAYS =
  /^(id_(rsa|dsa|ecdsa|ed25519)(_sk)?|[._]netrc|\.(pgpass|git-credentials|htpasswd|vault-token|vault_pass|dockercfg|s3cfg|my\.cnf|terraformrc)|master\.key|kubeconfig|client_secret_.+\.json|application_default_credentials\.json|credentials\.tfrc\.json)$/i
const KEY_STORE = /\.(p12|pfx|pk8|jks|keystore|keytab|ppk|kdbx|kubeconfig|tfstate)$/i
const LOGIN_FILE =
  /(^|\/)(\.aws\/credentials|\.docker\/config\.json|\.kube\/config|\.(codex|composer)\/auth\.json|\.(cargo|gem)\/credentials(\.toml)?|gh\/hosts\.yml|config\/credentials\/[^/]+\.key|\.credentials\.json)$/
const REGISTRY_SETTINGS = /^\.(npmrc|yarnrc(\.yml)?|pypirc)$/
const LITERAL_TOKEN =
  /(_authToken|_auth|_password|npmAuthToken|npmAuthIdent|password)("?\s*[=:]\s*["']?|"? +")[^\s"'$]/i
const PRIVATE_KEY = /-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----/
const AGE_KEY = /^(#.*\r?\n)*AGE-SECRET-KEY-1/
const KEY_FILE = /\.(pem|key|crt|cer|asc|p8)$/i
const AGE_FILE = /\.(txt|age|agekey)$/i
const CHANGED_PATH = /"file"\s*:\s*"([^"]+)"|"([^"]+)"\s*:\s*"[0-9a-f]{64}"/g
const MAX_KEY_BYTES = 64 << 10

/**
 * Whether a file exists to hold a secret, and so is frozen by name only. Source code that merely contains one is kept,
 * because a verdict may rest on it; the scan of whatever leaves the store covers that.
 */
export function isCredentialFile(path: string, content?: Buffer): boolean {
  const original = path.replace(COPY_SUFFIX, '')
  const name = original.slice(original.lastIndexOf('/') + 1).replace(/^#/, '')
  if (ENV_FILE.test(name) && !TEMPLATE.test(name) && !SOURCE_FILE.test(name)) return true
  if (ALWAYS.test(name) || KEY_STORE.test(name) || LOGIN_FILE.test(original)) return true
  if (!content || content.length > MAX_KEY_BYTES) return false
  // Windows PowerShell's `>` writes UTF-16.
  if (content[0] === 0xff && content[1] === 0xfe) {
    return isCredentialFile(path, Buffer.from(content.toString('utf16le', 2)))
  }
  if (REGISTRY_SETTINGS.test(name)) return LITERAL_TOKEN.test(content.toString())
  if (KEY_FILE.test(name) || content.toString('latin1', 0, 24).includes('-----BEGIN ')) {
    const text = content.toString('latin1')
    return PRIVATE_KEY.test(text) || AGE_KEY.test(text)
  }
  if (AGE_FILE.test(path) && content.includes('AGE-SECRET-KEY-1')) return AGE_KEY.test(content.toString('latin1'))
  if (!name.endsWith('.json')) return false
  if (content.includes('"private_key"') && PRIVATE_KEY.test(content.toString('latin1'))) return true
  // A saved change plan or receipt that touches a credential file holds its new text or its plain hash.
  if (!content.includes('"operations"')) return false
  return [...content.toString().matchAll(CHANGED_PATH)].some(([, file, hashed]) =>
    isCredentialFile(file ?? hashed ?? ''),
  )
}
