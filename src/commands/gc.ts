import { applyGc, planGc } from '../store/upkeep/gc.ts'
import { storeCommand } from './store-command.ts'
import { formatSize, plural } from './text.ts'

export default storeCommand({
  about: [
    'It removes what forgotten runs and interrupted commands left, and compresses the rest harder. It never drops a run.',
    'Other commands may run meanwhile. It needs room for a second copy of what is kept.',
  ],
  options: {
    'dry-run': { help: 'Say what would go, and change nothing' },
    full: { help: 'Regroup everything, also what an earlier gc compressed: slower, and smaller' },
  },
  examples: ['gc', 'gc --dry-run'],
  async run({ flags, openProject, terminal }) {
    const { store } = await openProject()
    const plan = planGc(store, { isFull: flags.full })
    const data = { dryRun: flags['dry-run'], keptCount: plan.kept.length, dropped: plan.dropped }
    const [kept, dropped] = [plural(plan.kept.length, 'object'), plural(plan.dropped.count, 'unused object')]
    if (data.dryRun) {
      return {
        data,
        text: () =>
          `Would keep ${kept} and remove ${dropped} (${formatSize(plan.dropped.sizeBytes)} before compression).`,
      }
    }
    const sizes = await applyGc(store, plan, (count) => terminal.progress(() => `Compressed ${count} of ${kept}`))
    return {
      data: { ...data, ...sizes },
      text: () =>
        `Kept ${kept} and removed ${dropped}. The store went from ${formatSize(sizes.beforeBytes)} to ${formatSize(sizes.afterBytes)}.`,
    }
  },
})
