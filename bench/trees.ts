import { copyFileSync, existsSync, mkdirSync, readdirSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'

export const FILE_COUNTS = { small: 3000, large: 40_000 }

/** Installed source, headers and documents. Larger files than a project usually holds are passed over. */
const SOURCES = [
  'node_modules',
  '/usr/include',
  '/usr/lib/node_modules',
  '/usr/lib/python3',
  '/usr/share',
  '/usr/local',
  '/usr/lib',
]
const MAX_FILE_BYTES = 1 << 20

/** Copies `count` real files from this machine into `destination`. */
export function gatherTree(destination: string, count: number): void {
  let copied = 0
  const copy = (from: string, to: string) => {
    for (const entry of readdirSync(from, { withFileTypes: true })) {
      const [source, target] = [join(from, entry.name), join(to, entry.name)]
      // Ignore rules are left behind, so that every tool stores the same files.
      if (copied === count || entry.name.startsWith('.git')) continue
      if (entry.isDirectory()) copy(source, target)
      else if (entry.isFile() && statSync(source).size <= MAX_FILE_BYTES) {
        mkdirSync(dirname(target), { recursive: true })
        copyFileSync(source, target)
        copied++
      }
    }
  }
  for (const [index, source] of SOURCES.filter(existsSync).entries()) copy(source, join(destination, `part-${index}`))
  if (copied < count) throw new Error(`Found only ${copied} files. Name folders with --small=DIR and --large=DIR.`)
}
