import { assignmentsIn, optionValues, type Script, splitOptions, UNKNOWN, type Variables, wordSet } from '../call.ts'
import { findTaskFile, type TaskReader } from './task-file.ts'

const RSPEC_TASK = /^[ \t]*RSpec::Core::RakeTask\.new\b(?:[( ]\s*[:"'](\w+))?(.*\bdo\b[\s\S]*?^[ \t]*end\b|.*)/gm
const TASK = /^([ \t]*)task[( ]\s*[:"']?(\w+)(.*\bdo\b[\s\S]*?^\1end\b|.*)/gm

/** A Rakefile is a program, so only RSpec's task, prerequisites and `sh` with a plain string are seen. */
export const readRake: TaskReader = ({ argv, cwd, env: inherited }, files) => {
  const parsed = splitOptions(argv.slice(1), wordSet('-f --rakefile'))
  if (optionValues(parsed, '-n', '--dry-run', '-T', '--tasks', '-P', '--prereqs').length > 0) return []
  const source = findTaskFile(files, cwd, [...optionValues(parsed, '-f', '--rakefile'), 'Rakefile', 'rakefile'])
  if (!source) return 'unread'
  const env: Variables = { ...inherited, ...assignmentsIn(parsed.operands) }
  const rspec = `rspec ${env.SPEC ?? ''}`
  const text = source.text.replace(/^[ \t]*#.*/gm, '')
  // rspec-rails defines `spec` itself, and makes it the default.
  const isRails = /^[ \t]*gem ["']rspec-rails/m.test(findTaskFile(files, cwd, ['Gemfile'])?.text ?? '')
  const script = (command: string, optional = false): Script => ({ text: command, cwd, env, optional })
  const done = new Set<string>()

  function run(name: string): Script[] {
    if (done.has(name)) return []
    done.add(name)
    const specs = [...text.matchAll(RSPEC_TASK)]
      .filter(([, own = 'spec']) => own === name)
      .map(([body]) => script(/pattern|rspec_opts/.test(body) ? `rspec ${UNKNOWN}` : rspec, /fail_on_error/.test(body)))
    const tasks = [...text.matchAll(TASK)]
      .filter(([, , own]) => own === name)
      .flatMap(([, , , body = '']) => [
        ...(
          body
            .split(/\bdo\b|\{/)[0]
            ?.replace(/%[iw]/, '')
            .match(/\w[\w:]*/g) ?? []
        ).flatMap(run),
        ...Array.from(body.matchAll(/(?:^|\{)\s*sh[( ]\s*(["'])(.*?)\1\)?\s*\}?$/gm), ([, , command = '']) =>
          script(command.replace(/#\{.*?\}/g, UNKNOWN), /\b(rescue|if|unless)\b/.test(body)),
        ),
      ])
    const scripts = [...specs, ...tasks]
    return scripts.length > 0 ? scripts : [script(isRails && /^(spec|default)$/.test(name) ? rspec : UNKNOWN)]
  }

  const names = parsed.operands.filter((word) => !word.includes('='))
  return (names.length > 0 ? names : ['default']).flatMap(run)
}
