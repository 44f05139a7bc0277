import { type Adapter, modelArgs } from './adapter.ts'

const TIMEOUT_FLAG = '--print-timeout'

export const agy: Adapter = {
  variables: /^(GEMINI_API_KEY|GOOGLE_CLOUD_PROJECT)$/,
  install: 'Install the Antigravity CLI',

  async checkLogin({ features, options }, probe) {
    const isOurs = options.command === undefined && !options.args.some((arg) => arg.startsWith(TIMEOUT_FLAG))
    if (isOurs && (await probe('--help')).output.includes(TIMEOUT_FLAG)) features.add(TIMEOUT_FLAG)
    return 'not checked'
  },

  // It takes its prompt as an argument, which other users can read and the system limits in size, so it is sent to a file.
  launch: ({ options, features }, { promptFile }) => ({
    args: [
      ...['--print', `Your task is in the file ${JSON.stringify(promptFile)}. Read all of it, then do what it says.`],
      ...['--output-format', 'text', '--dangerously-skip-permissions'],
      // Its own limit is five minutes.
      ...(features.has(TIMEOUT_FLAG) ? [TIMEOUT_FLAG, `${Math.ceil(options.timeoutMs / 1000)}s`] : []),
      ...modelArgs(options, '--model'),
    ],
    hasStdin: false,
  }),
}
