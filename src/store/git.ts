import { spawn } from 'node:child_process'
import { TeaError } from '../errors.ts'
import type { Project } from './project.ts'

/** A hook or a CI step may have set these for another repository than the project's. */
const REPOSITORY_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/

export interface GitResult {
  status: number | null
  stdout: Buffer
  stderr: string
}

/** Runs the `git` executable for a read-only question. */
export function runGit(project: Pick<Project, 'root' | 'env'>, args: string[]): Promise<GitResult> {
  const kept = Object.entries(project.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name))
  const env = { ...Object.fromEntries(kept), GIT_OPTIONAL_LOCKS: '0', LC_ALL: 'C' }
  return new Promise((resolve, reject) => {
    // A file system monitor is a program named by the repository's configuration, which an agent can edit.
    const git = spawn('git', ['-c', 'core.fsmonitor=false', ...args], { cwd: project.root, env, stdio: 'pipe' })
    const stdout: Buffer[] = []
    const stderr: Buffer[] = []
    git.stdout.on('data', (chunk) => stdout.push(chunk))
    git.stderr.on('data', (chunk) => stderr.push(chunk))
    git.on('error', (cause) => {
      const message = `${project.root} is in a Git repository, but git could not be run: ${cause.message}`
      reject(
        new TeaError('GIT_MISSING', message, { hint: 'Install Git, or put it on PATH.', kind: 'environment', cause }),
      )
    })
    git.on('close', (status) => {
      resolve({ status, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString().trim() })
    })
  })
}

export function gitFailed(result: GitResult): TeaError {
  return new TeaError('GIT_FAILED', `Git could not read the project: ${result.stderr}`, {
    hint: 'Fix what Git reports; `git status` must work here.',
    kind: 'environment',
  })
}

/** The project's commit. Null in a repository with no commits. Only outside a repository is `GITHUB_SHA` used. */
export async function readRevision(project: Pick<Project, 'root' | 'env' | 'repository'>): Promise<string | null> {
  if (!project.repository) {
    const sha = project.env.GITHUB_SHA?.trim().toLowerCase() ?? ''
    return /^[0-9a-f]{7,64}$/.test(sha) ? sha : null
  }
  const result = await runGit(project, ['rev-parse', '--quiet', '--verify', 'HEAD'])
  if (result.status === 1) return null
  if (result.status !== 0) throw gitFailed(result)
  return result.stdout.toString().trim()
}
