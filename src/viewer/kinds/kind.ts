import type { Run } from '../../store/manifest.ts'
import type { Headline, Section } from '../model.ts'
import type { Reader } from '../reader.ts'

/** What the page says about one kind of run. It is only asked of runs that were judged. */
export interface KindView {
  headline(reader: Reader, run: Run): Partial<Headline>
  sections(reader: Reader, run: Run): Section[]
  compare?(reader: Reader, before: Run, after: Run): Section[]
}
