import type { OpenRun } from '../../run/lifecycle.ts'
import type { Masker } from '../../run/masker.ts'
import { readFile } from '../../store/disk-files.ts'
import { readRun } from '../../store/manifest.ts'
import type { TraceFacts } from '../../verify/trace/context.ts'
import { findTestRuns } from '../test-run-results.ts'

/** Gives the run the results of each `tea run` on the same files, and of each JUnit file. Returns them oldest first. */
export async function gatherResults(
  run: OpenRun,
  inputs: { junit: string[]; declared: string[]; masker: () => Promise<Masker> },
): Promise<TraceFacts['results']> {
  const { project, transaction } = run
  const { objects } = transaction
  const { disk } = project.store.host
  const sources: { timeMs: number; source: TraceFacts['results'][number] }[] = []

  for (const source of findTestRuns(project, objects, run.start.input, {
    declared: inputs.declared,
    omit: inputs.junit,
  })) {
    run.use(source.run)
    sources.push({ timeMs: Date.parse(readRun(objects, source.run).time), source })
  }

  for (const [index, file] of inputs.junit.entries()) {
    const { parseJunit } = await import('../../verify/junit/parse.ts')
    const masker = await inputs.masker()
    const path = `${project.root}/${file}`
    const bytes = readFile(disk, path)
    const parsed = `junit/${index + 1}.json`
    run.addContext(parsed, JSON.stringify(masker.json(parseJunit(bytes, file, project.root))))
    run.addContext(`junit/${index + 1}.xml`, masker.bytes(bytes))
    sources.push({ timeMs: disk.lstat(path)?.mtimeMs ?? 0, source: { file, parsed } })
  }
  return sources.sort((a, b) => a.timeMs - b.timeMs).map(({ source }) => source)
}
