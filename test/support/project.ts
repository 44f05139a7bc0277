import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { openProject } from '../../src/store/project.ts'

export const repositoryRoot = fileURLToPath(new URL('../..', import.meta.url))

const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'tea-test-')))
process.on('exit', () => fs.rmSync(base, { recursive: true, force: true }))

// The only programs a test finds by name are these, so no test can start an agent that happens to be installed.
const PROGRAMS =
  'git sh bash env cat echo printf sleep ps kill mkdir rm cp mv ln chmod touch dirname uname sed head true false npm npx'
const bin = join(base, 'bin')
fs.mkdirSync(bin)
fs.symlinkSync(process.execPath, join(bin, 'node'))

/** Lets tests find one more program by name. Returns false if it is not installed. */
export function allowProgram(name) {
  const found = process.env.PATH.split(':')
    .map((folder) => join(folder, name))
    .find((path) => fs.existsSync(path))
  if (found && !fs.existsSync(join(bin, name))) fs.symlinkSync(found, join(bin, name))
  return found !== undefined
}
for (const name of PROGRAMS.split(' ')) allowProgram(name)

/** The whole environment of whatever a test runs. */
export const env = {
  PATH: bin,
  HOME: tempFolder(),
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
}

/** A new folder holding `files`, removed when the test file ends. */
export function tempFolder(files = {}) {
  const root = fs.mkdtempSync(join(base, 'p-'))
  writeFiles(root, files)
  return root
}

/** Null removes a file. */
export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true })
    if (content === null) fs.rmSync(join(root, path), { recursive: true })
    else fs.writeFileSync(join(root, path), content)
  }
}

export function readText(root, path) {
  return fs.readFileSync(join(root, path), 'utf8')
}

export function git(root, ...args) {
  return execFileSync('git', args, { cwd: root, env, encoding: 'utf8', stdio: 'pipe' }).trim()
}

/** A repository with `files` in one commit. */
export function tempRepository(files = {}) {
  const root = tempFolder(files)
  git(root, 'init', '-q', '-b', 'main', '--template=')
  git(root, 'add', '-A')
  git(root, 'commit', '-q', '--allow-empty', '-m', 'Start')
  return root
}

/** Opens a project through the library. */
export function open(root, options = {}) {
  return openProject({ cwd: root, env, writes: true, ...options })
}

export function executable(name = 'tea') {
  return join(repositoryRoot, 'dist', `${name}.js`)
}

/** Runs the built `tea`. */
export function tea(cwd, args, options = {}) {
  const { bin: name, env: extra, ...rest } = options
  const settings = { cwd, env: { ...env, ...extra }, encoding: 'utf8', maxBuffer: 1 << 28, ...rest }
  return spawnSync(process.execPath, [executable(name), ...args], settings)
}

/** Runs a store command with --json, checks its exit code, and returns the envelope. */
export function teaJson(cwd, args, expectedStatus = 0, options = {}) {
  const { status, stdout, stderr } = tea(cwd, [...args, '--json'], options)
  assert.equal(status, expectedStatus, stdout + stderr)
  return JSON.parse(stdout)
}
