import { TeaError } from '../errors.ts'
import { settleHook } from '../workflows/framework/settle.ts'
import { AGENT_OPTIONS } from './agent-options.ts'
import { storeCommand } from './store-command.ts'

export default storeCommand({
  usage: '<hook>',
  summary: 'Say whether a hook that was cut short had its effect',
  options: {
    done: { help: 'It had its effect; Resume will not run it again' },
    rerun: { help: 'It did not; Resume will run it' },
    note: { value: 'text', help: 'What you found, for the journal' },
    'skill-root': AGENT_OPTIONS['skill-root'],
  },
  examples: ['framework settle framework.activation_steps_prepend.0 --done', 'framework settle ci.on_complete --rerun'],
  async run({ flags, positionals: [key = ''], openProject }) {
    if (flags.done === flags.rerun) {
      throw new TeaError('USAGE', 'Give one of --done and --rerun.', {
        hint: '--done if the hook had its effect, or --rerun to have it run again.',
      })
    }
    const disposition = flags.done ? 'done' : 'rerun'
    await settleHook(await openProject({ writes: true }), {
      key,
      disposition,
      note: flags.note,
      skillRoot: flags['skill-root'],
    })
    const effect = flags.done ? 'counts as completed' : 'will be run again'
    return { data: { key, disposition }, text: () => `The hook ${key} ${effect}. Go on with --operation resume.` }
  },
})
