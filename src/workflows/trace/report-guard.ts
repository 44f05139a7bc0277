import type { OpenRun } from '../../run/lifecycle.ts'
import type { Masker } from '../../run/masker.ts'
import { isFile } from '../../store/disk.ts'
import { makeFolders, readFile, removeIfPresent, replaceFile } from '../../store/disk-files.ts'
import { assertChangeable, resolveInProject } from '../../store/project-paths.ts'
import { storedRef } from '../../store/ref-names.ts'
import type { Finding } from '../../verify/trace/findings.ts'
import { reportFolder, reportNames } from '../../verify/trace/vocabulary.ts'

/**
 * An agent that writes straight into the report folder would leave an unchecked verdict standing there. The function
 * this returns puts the scope's reports back, and keeps what it displaced in the run's context.
 */
export function guardReports(run: OpenRun, artifactRoot: string, masker: Masker): () => Finding[] {
  const { project } = run
  const { store, scopes, root } = project
  const { disk } = store.host
  const folder = resolveInProject(project, reportFolder(artifactRoot))
  const refOf = (name: string) => store.state.refs.get(storedRef(scopes, name))?.hash
  const published = refOf(`published/trace/${run.start.key}`)
  const stateOf = (name: string) => {
    const stat = disk.lstat(`${root}/${folder}/${name}`)
    return stat && { mode: stat.mode, bytes: isFile(stat) ? readFile(disk, `${root}/${folder}/${name}`) : undefined }
  }
  const reports = Object.values(reportNames(run.start.key)).map((name) => ({ name, before: stateOf(name) }))

  return () => {
    const changed = reports
      .map((report) => ({ ...report, now: stateOf(report.name) }))
      .filter(({ before, now }) => (now ? !(before?.bytes && now.bytes?.equals(before.bytes)) : before?.bytes))
    if (changed.length === 0) return []
    store.refresh()
    // Another trace of this scope, or a rollback, may have published meanwhile.
    if (refOf(`published/trace/${run.start.key}`) !== published || refOf('pending')) return []
    for (const { name, before, now } of changed) {
      const path = `${root}/${folder}/${name}`
      assertChangeable(project, `${folder}/${name}`)
      if (now?.bytes) run.addContext(`displaced/${name}`, masker.bytes(now.bytes))
      if (!now) makeFolders(disk, `${root}/${folder}`)
      if (before?.bytes) replaceFile(disk, path, [before.bytes], { exactPermissions: before.mode & 0o7777, sync: true })
      else removeIfPresent(disk, path)
    }
    // A removed report, as after `git clean`, states no verdict.
    const paths = changed.flatMap(({ name, now }) => (now ? `${folder}/${name}` : [])).join(', ')
    if (paths === '') return []
    return [
      {
        code: 'REPORTS_CHANGED',
        message: `Published reports were written during the run, and have been put back: ${paths}.`,
      },
    ]
  }
}
