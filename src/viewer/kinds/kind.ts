import type { Run } from '../../store/manifest.ts'
import type { Headline, Section } from '../model.ts'
import type { Reader } from '../reader.ts'

/** What the page says about one kind of run. All but `title` is only asked of runs that were judged. */
export interface KindView {
  /** What was asked for, which is known even of a run that failed or was interrupted. */
  title?(reader: Reader, run: Run): string
  headline(reader: Reader, run: Run): Partial<Headline>
  sections(reader: Reader, run: Run): Section[]
  compare?(reader: Reader, before: Run, after: Run): Section[]
}
