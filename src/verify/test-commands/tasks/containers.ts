import { assignmentsIn, optionValues, programName, quote, splitOptions, UNKNOWN, wordSet } from '../call.ts'
import { findTaskFile, parseTaskFile, type TaskReader, tableAt, textsOf } from './task-file.ts'

/** Names the container in the environment of what runs there, whose files need not be the project's. */
export const CONTAINER = `${UNKNOWN}container`

const GLOBAL_VALUED = wordSet(
  '-f --file -p --project-name --profile --env-file --project-directory -H --host --context',
)
const VALUED =
  wordSet(`-e --env --env-file -v --volume --volumes-from --mount -w --workdir -u --user --name -p --publish
  --network --net --entrypoint --platform --pull -l --label --add-host --cap-add --cpus -m --memory --shm-size --ipc
  --tmpfs --gpus --security-opt --device --link --ulimit --hostname --userns --index --exit-code-from --scale --timeout`)
const COMPOSE_FILES = ['compose', 'docker-compose'].flatMap((name) => [`${name}.yaml`, `${name}.yml`])

/** The command that a container is given, on the command line or in a Compose file. An image's own is not read. */
export const readContainer: TaskReader = ({ argv, cwd }, files) => {
  const outer = splitOptions(argv.slice(1), GLOBAL_VALUED, true)
  const isNested = /^(compose|container)$/.test(outer.operands[0] ?? '')
  const isCompose = outer.operands[0] === 'compose' || programName(argv[0] ?? '').endsWith('-compose')
  const global = isNested ? splitOptions(outer.operands.slice(1), GLOBAL_VALUED, true) : outer
  const [verb = '', ...args] = global.operands
  const parsed = splitOptions(args, VALUED, verb !== 'up')
  const isDetached = parsed.options.some(([name]) => /^(-[it]*d[it]*|--detach|--wait)$/.test(name))
  if (!/^(run|exec|up)$/.test(verb) || isDetached) return []
  const decisive = optionValues(parsed, '--exit-code-from')
  const [name, ...given] =
    verb === 'up' ? (decisive.length > 0 ? decisive : parsed.operands.slice(0, 1)) : parsed.operands
  const source =
    isCompose && findTaskFile(files, cwd, [...optionValues(global, '-f', '--file').reverse(), ...COMPOSE_FILES])
  const service = source && verb !== 'exec' ? tableAt(parseTaskFile(source), 'services', name ?? '') : {}
  const asText = (value: unknown) => (typeof value === 'string' ? value : quote(textsOf(value)))
  const entry = asText(optionValues(parsed, '--entrypoint')[0] ?? service.entrypoint)
  // An entry point of the project's own usually prepares something, and then runs the command.
  const command = asText(given.length > 0 ? given : service.command)
  const text = (/\.sh$/.test(entry) && command ? command : `${entry} ${command}`).trim()
  if (!name || !text) return 'unread'
  const declared = Object.entries(tableAt(service, 'environment')).map(([key, value]) => `${key}=${value}`)
  const env = assignmentsIn([...declared, ...textsOf(service.environment), ...optionValues(parsed, '-e', '--env')])
  return [{ text, cwd, env: { ...env, [CONTAINER]: name }, optional: verb === 'up' && decisive.length === 0 }]
}
