import { accessSync, constants, statSync } from 'node:fs'
import { delimiter, resolve } from 'node:path'
import { bestEffort } from '../../store/disk-files.ts'
import type { Environment } from '../../store/project.ts'

/** Compared in upper case, which covers the lower-case proxy names and Windows. */
const SHARED = new Set(
  [
    'PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_ALL LC_CTYPE TZ TMPDIR TMP TEMP',
    'HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY',
    'SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO',
    // Saved logins: configuration folders, and the bus that reaches the desktop's keyring.
    'XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS',
    'SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE USERNAME HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA',
    'PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86)',
  ].flatMap((names) => names.split(' ')),
)

/** All that an agent inherits: what any program needs, its vendor's variables, and those the user passed. */
export function agentEnvironment(env: Environment, vendor: RegExp, passed: string[]): Record<string, string> {
  const isAllowed = (name: string) => SHARED.has(name.toUpperCase()) || vendor.test(name) || passed.includes(name)
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value !== undefined && isAllowed(name) ? [[name, value]] : [])),
  )
}

/** The absolute path of the program that a shell in `cwd` would run. */
export function findExecutable(name: string, cwd: string, env: Environment): string | undefined {
  const endings = process.platform === 'win32' ? [...(env.PATHEXT ?? '.EXE;.CMD').split(';'), ''] : ['']
  const folders = /[\\/]/.test(name) ? [''] : (env.PATH ?? env.Path ?? '').split(delimiter).filter(Boolean)
  return folders
    .flatMap((folder) => endings.map((ending) => resolve(cwd, folder, name + ending)))
    .find((path) =>
      bestEffort(() => {
        accessSync(path, constants.X_OK)
        return statSync(path).isFile()
      }),
    )
}
