import { stripVTControlCharacters } from 'node:util'
import { toTeaError } from '../errors.ts'
import { formatJson } from '../parse.ts'
import { sha256 } from '../store/link.ts'
import { followAccount } from './agents/account.ts'
import type { Account, Agent } from './agents/adapter.ts'
import { writeAttemptFile } from './attempt-files.ts'
import { AgentError, type AttemptRecord, type FailureClass, failureClassOf } from './attempt-record.ts'
import { noteLooseEnds } from './killed-run.ts'
import type { OpenRun } from './lifecycle.ts'
import type { Masker } from './masker.ts'
import { type Progress, type Supervised, supervise, throwIfInterrupted } from './supervisor.ts'
import { WorkFolder } from './work-folder.ts'

const RETRIED: FailureClass[] = ['environment-transport', 'environment-timeout']
const MAX_DIAGNOSTIC_LENGTH = 300

export interface AttemptProgress extends Progress {
  agent: string
  attempt: number
  activity: string | undefined
}

export interface Task {
  prompt: string
  /** The JSON that `TEA_REQUEST` names. */
  request: unknown
}

export interface AttemptPlan {
  agent: Agent
  masker: Masker
  evidenceFolder?: string | undefined
  onProgress?: ((progress: AttemptProgress) => void) | undefined
  /** `folder` is new and empty, and what the agent writes there becomes `attempt-N/`. Throw to refuse a retry. */
  prepare(attempt: { number: number; folder: string; previous: AttemptRecord | undefined }): Task | Promise<Task>
}

/** Runs the agent until an attempt completes, and throws the last failure if none does. Every attempt is kept. */
export async function runAttempts(
  run: OpenRun,
  plan: AttemptPlan,
): Promise<{ number: number; spool: string; records: AttemptRecord[] }> {
  const records: AttemptRecord[] = []
  for (;;) {
    const { number, folder: spool } = await run.beginAttempt()
    if (records.length === 0) noteEvidenceFolder(run, plan)
    const startedMs = performance.now()
    const record: AttemptRecord = { attempt: number, elapsedMs: 0, status: 'interrupted' }
    const save = (fields: Partial<AttemptRecord>) => {
      Object.assign(record, plan.masker.json(fields), { elapsedMs: Math.round(performance.now() - startedMs) })
      writeAttemptFile(run, spool, 'attempt.json', formatJson(record))
    }
    const previous = records.at(-1)
    records.push(record)
    try {
      await attempt(run, plan, { number, spool, previous, save })
      save({ status: 'completed' })
      return { number, spool, records }
    } catch (error) {
      if (!run.project.store.host.disk.lstat(spool)) throw storeRemoved()
      const failureClass = failureClassOf(error)
      const { message } = toTeaError(error)
      const diagnostic = plan.masker.text(message).split('\n')[0]?.slice(0, MAX_DIAGNOSTIC_LENGTH)
      save({ status: failureClass === 'interrupted' ? 'interrupted' : 'failed', failureClass, message, diagnostic })
      if (!RETRIED.includes(failureClass) || records.length > plan.agent.options.retries) throw error
    }
  }
}

function storeRemoved(): AgentError {
  const message = "The store's history was rewritten during the run: the store, or this run's part of it, was removed."
  return new AgentError('agent-output', 'HISTORY_REWRITTEN', message, {
    hint: 'Run `tea fsck` to see what is left. --store keeps the store out of the project.',
  })
}

function noteEvidenceFolder(run: OpenRun, { agent, evidenceFolder: folder }: AttemptPlan): void {
  if (folder === undefined) return
  const { name, model, timeoutMs } = agent.options
  const evidence = { folder, agent: name, model, timeoutMs, capabilities: [agent.capability] }
  noteLooseEnds(run.project.store, run.startLink.hash, { evidence })
}

interface Attempt {
  number: number
  spool: string
  previous: AttemptRecord | undefined
  save(fields: Partial<AttemptRecord>): void
}

async function attempt(run: OpenRun, plan: AttemptPlan, { number, spool, previous, save }: Attempt): Promise<void> {
  const { agent, masker } = plan
  const { options, adapter } = agent
  const work = new WorkFolder(run.project, plan.evidenceFolder, number)
  try {
    const task = await plan.prepare({ number, folder: work.path, previous })
    const prompt = masker.text(task.prompt)
    const request = formatJson(masker.json(task.request))
    const promptFile = work.writeInput('prompt.txt', prompt)
    const writeTemporary = (name: string, content: string) => work.writeInput(name, content)
    const launch = adapter.launch(agent, { promptFile, writeTemporary })
    const argv = [agent.executable, ...launch.args, ...options.args]
    writeAttemptFile(run, spool, 'prompt.txt', prompt)
    writeAttemptFile(run, spool, 'request.json', request)
    save({ promptSha256: sha256(prompt), argv })

    const { account, push, end } = followAccount(adapter)
    const result = await supervise({
      argv,
      cwd: run.project.root,
      env: { ...agent.env, ...launch.env, TEA_REQUEST: work.writeInput('request.json', request) },
      masker,
      timeoutMs: options.timeoutMs,
      stdin: launch.hasStdin ? promptFile : undefined,
      stdoutFile: `${spool}/stdout.txt`,
      stderrFile: `${spool}/stderr.txt`,
      scratch: work.path,
      onOutput: push,
      onProgress: (progress) =>
        plan.onProgress?.({ ...progress, agent: options.name, attempt: number, activity: account.activity }),
    })
    end()
    const failure = failureOf(agent, result, account, masker)
    const { usage, denied } = account
    save({ exitCode: result.exitCode, usage, denied, ...(failure && { agentTail: result.tail }) })
    const problems = work.harvest(spool, masker)
    throwIfInterrupted(result)
    if (failure) throw failure
    if (problems.length === 0) return
    const message = `The agent's outputs must be independent regular files, but ${problems.slice(0, 5).join(', and ')}.`
    throw new AgentError('environment-parser', 'OUTPUT_NOT_INDEPENDENT', message, {
      hint: 'Have the agent write each output as a new file, at the path it is given.',
    })
  } finally {
    work.remove()
  }
}

function failureOf({ options }: Agent, result: Supervised, account: Account, masker: Masker): AgentError | undefined {
  const agent = options.name === 'custom' ? 'The agent' : options.name
  const hint = 'Its transcript is in stdout.txt and stderr.txt of the attempt; `tea ls latest` lists them.'
  if (result.timedOut) {
    return new AgentError(
      'environment-timeout',
      'AGENT_TIMED_OUT',
      `${agent} timed out after ${options.timeoutMs} ms.`,
      {
        hint: `Raise --timeout-ms. ${hint}`,
      },
    )
  }
  if (result.exitCode === 0 && account.error === undefined) return undefined
  const lastLine = (text: string) => stripVTControlCharacters(text).trim().split('\n').at(-1) || undefined
  // A thrown error is followed by its stack, so the last line would say little.
  const thrown = /^\w*Error\b.*$/m.exec(result.tail.stderr)?.[0]
  const said = account.error ?? thrown ?? lastLine(result.tail.stderr) ?? lastLine(result.tail.stdout)
  const reason = said === undefined ? '.' : `: ${masker.text(said).slice(0, MAX_DIAGNOSTIC_LENGTH)}`
  if (account.isPermanent) {
    return new AgentError(
      'environment-configuration',
      'AGENT_REFUSED',
      `${agent} was refused by its provider${reason}`,
      {
        hint: `Check its login and --model; \`tea doctor --agent ${options.name}\` says which login it uses.`,
      },
    )
  }
  return new AgentError('environment-transport', 'AGENT_FAILED', `${agent} ${describeExit(result)}${reason}`, { hint })
}

function describeExit({ spawnError, signal, exitCode }: Supervised): string {
  if (spawnError) return `could not be run (${spawnError.message})`
  if (signal) return `was killed by ${signal}`
  return exitCode === 0 ? 'reported a failure' : `exited with code ${exitCode}`
}
