import { stringify } from 'yaml'
import { runGit } from '../../../store/git.ts'
import type { SetupRequest } from '../../../verify/framework/request.ts'
import { checkPipeline } from '../../../verify/pipelines/check.ts'
import { guessPlatform, isPipelinePath } from '../../../verify/pipelines/platform.ts'
import { type Suite, type Survey, unsupported, unusedPath } from './stack.ts'

const GITLAB_FILE = '.gitlab-ci.yml'
const TIMEOUT_MINUTES = 30

export interface Pipeline {
  platform: string
  path: string
  /** Undefined for a pipeline that is there, and already runs the tests. */
  content?: string
}

export const ciCommandOf = (suite: Suite) => suite.ciCommand ?? suite.command

/** Adopts a pipeline that already runs the suites, or else plans a new file. `all` is every path of the project. */
export async function planPipeline(
  survey: Survey,
  all: string[],
  suites: Suite[],
  request: Pick<SetupRequest, 'platform' | 'nested'>,
): Promise<Pipeline> {
  if (request.nested)
    throw unsupported('the project lies below the root of its repository, where CI looks for no pipeline')
  const existing = all.filter((path) => isPipelinePath(path) && /^(\.|[^/]+$)/.test(path))
  const ofPlatform = existing.filter((path) => request.platform === 'auto' || guessPlatform(path) === request.platform)
  const check = (path: string) =>
    checkPipeline({
      files: survey.files,
      path,
      commands: suites.map(ciCommandOf),
      localCommands: suites.map(({ command }) => command),
    })
  const proven = ofPlatform.find((path) => check(path).proven)
  if (proven) return { platform: guessPlatform(proven), path: proven }

  const remotes = (await runGit(survey.project, ['remote', '-v'])).stdout.toString()
  const guessed = existing[0]
    ? guessPlatform(existing[0])
    : /gitlab/i.test(remotes) && !/github/i.test(remotes)
      ? 'gitlab-ci'
      : 'github-actions'
  const platform = request.platform === 'auto' ? guessed : request.platform
  if (platform === 'github-actions') {
    const path = unusedPath(survey, (suffix) => `.github/workflows/test${suffix && `-${suffix}`}.yml`)
    return { platform, path, content: yamlOf(githubWorkflow(suites)) }
  }
  if (platform !== 'gitlab-ci')
    throw unsupported(`it writes pipelines for GitHub Actions and GitLab, not for ${platform}`)
  if (!all.includes(GITLAB_FILE)) return { platform, path: GITLAB_FILE, content: yamlOf(gitlabPipeline(suites)) }
  const [finding] = check(GITLAB_FILE).findings
  throw unsupported(
    `it never edits your files, and ${finding?.file}:${finding?.line}: ${finding?.message.replace(/\.$/, '')}`,
  )
}

const yamlOf = (value: unknown) => stringify(value, { lineWidth: 0, aliasDuplicateObjects: false })

function githubWorkflow(suites: Suite[]) {
  const job = (suite: Suite) => ({
    'runs-on': 'ubuntu-latest',
    'timeout-minutes': TIMEOUT_MINUTES,
    steps: [
      { uses: 'actions/checkout@v4', with: { 'persist-credentials': false } },
      ...suite.githubSetup,
      ...[...suite.install, ciCommandOf(suite)].map((run) => ({ run })),
    ],
  })
  return { name: 'Test', on: ['push', 'pull_request'], permissions: { contents: 'read' }, jobs: jobsOf(suites, job) }
}

function gitlabPipeline(suites: Suite[]) {
  return jobsOf(suites, (suite) => ({
    image: suite.image,
    timeout: `${TIMEOUT_MINUTES} minutes`,
    script: [...suite.install, ciCommandOf(suite)],
  }))
}

function jobsOf(suites: Suite[], job: (suite: Suite) => unknown) {
  return Object.fromEntries(suites.map((suite) => [suites.length > 1 ? `test-${suite.language}` : 'test', job(suite)]))
}
