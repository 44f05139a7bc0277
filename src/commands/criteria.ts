import { readCriteria } from '../workflows/criteria.ts'
import { storeCommand } from './store-command.ts'
import { bold, cyan, dim, indent, oneLine, plural, yellow } from './text.ts'

export default storeCommand({
  usage: '<file>',
  about: ['It reads a story, an epic, a spec or a Gherkin file, and writes nothing.'],
  options: { 'target-id': { value: 'id', help: 'Only this story or epic of the document' } },
  examples: ['criteria docs/stories/4-2-refunds.md', 'criteria docs/epics.md --target-id 1.2'],
  async run({ flags, positionals: [file = ''], cwd, openProject }) {
    const from = flags['project-root'] === undefined ? cwd : undefined
    const { target, criteria, notes, path } = await readCriteria(await openProject(), {
      file,
      from,
      targetId: flags['target-id'],
    })
    return {
      data: { target, criteria },
      diagnostics: notes.map(({ line, message }) => ({
        code: 'CRITERIA_NOTE',
        level: 'warning' as const,
        message,
        file: path,
        line,
      })),
      text: () =>
        [
          `${bold(oneLine(target.label))}: ${plural(criteria.length, 'criterion', 'criteria')} ${dim(`(run key ${oneLine(target.runKey)})`)}`,
          ...criteria.map(
            ({ id, priority, source, text }) =>
              `${cyan(id)}  ${priority ?? dim('no priority')}  ${dim(oneLine(source))}\n${indent(text)}`,
          ),
          ...notes.map(({ line, message }) => `${yellow('Note:')} line ${line}: ${message}`),
        ].join('\n\n'),
    }
  },
})
