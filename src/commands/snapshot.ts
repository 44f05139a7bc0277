import { shortId } from '../store/link.ts'
import { snapshot } from '../workflows/snapshot.ts'
import { fitPoolToCores, tuneForFreeze } from './engine-tuning.ts'
import { storeCommand } from './store-command.ts'
import { cyan, dim, formatSize, oneLine, plural } from './text.ts'

export default storeCommand({
  about: ['It keeps what Git would show, in a repository or not. Credential files are named but not kept.'],
  options: { message: { short: 'm', value: 'text', takesFlags: true, help: 'Say what this snapshot is' } },
  examples: ['snapshot -m "before the refactor"'],
  async run({ flags, openProject, terminal, cwd }) {
    fitPoolToCores()
    let label = 'Freezing'
    const onProgress = (fileCount: number) => {
      tuneForFreeze(fileCount)
      label = `Freezing: ${plural(fileCount, 'file')}`
      terminal.pulse()
    }
    const project = await openProject({ writes: true })
    const place = project.root === cwd ? '' : ` of ${oneLine(project.root)}`
    const frozen = await terminal.during(
      () => label,
      () => snapshot(project, { message: flags.message, onProgress }),
    )
    const { run, tree, fileCount, sizeBytes, withheld } = frozen
    return {
      data: { run: run.id, tree: tree.hash, fileCount, sizeBytes, withheld },
      text: () =>
        [
          `Froze ${plural(fileCount, 'file')} (${formatSize(sizeBytes)})${place} as run ${cyan(shortId(run.id))}`,
          ...withheld.slice(0, 10).map((path) => dim(`  withheld: ${oneLine(path)}`)),
          ...(withheld.length > 10 ? [dim(`  and ${withheld.length - 10} more`)] : []),
        ].join('\n'),
    }
  },
})
