export const PLATFORMS = ['github-actions', 'gitlab-ci', 'jenkins', 'circle-ci', 'harness', 'azure-devops'] as const
export type Platform = (typeof PLATFORMS)[number]

const SIGNS: Record<Platform, RegExp> = {
  'github-actions': /(^|\/)\.github\//,
  'gitlab-ci': /(^|\/)\.gitlab-ci[^/]*$/,
  jenkins: /(^|\/)Jenkinsfile[^/]*$/,
  'circle-ci': /(^|\/)\.circleci\//,
  harness: /(^|\/)\.harness\//,
  'azure-devops': /./,
}

/** Where a platform looks by itself. The others are told of their file when the pipeline is set up. */
export const LOCATIONS: Partial<Record<Platform, { pattern: RegExp; name: string }>> = {
  'github-actions': { pattern: /^\.github\/workflows\/[^/]+\.ya?ml$/, name: '.github/workflows/*.yml' },
  'gitlab-ci': { pattern: /^\.gitlab-ci\.yml$/, name: '.gitlab-ci.yml' },
  'circle-ci': { pattern: /^\.circleci\/config\.yml$/, name: '.circleci/config.yml' },
}

export function guessPlatform(path: string): Platform {
  return PLATFORMS.find((platform) => SIGNS[platform].test(path)) ?? 'azure-devops'
}

export function isPipelinePath(path: string): boolean {
  if (/(^|\/)\.github\//.test(path)) return /(^|\/)\.github\/workflows\/[^/]+\.ya?ml$/.test(path)
  if (guessPlatform(path) === 'azure-devops') return /azure-pipelines[^/]*\.ya?ml$/.test(path)
  return /\.ya?ml$|(^|\/)Jenkinsfile[^/]*$/.test(path)
}
