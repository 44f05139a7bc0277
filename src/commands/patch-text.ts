import { bold, cyan, green, red } from './text.ts'

/** Colours a unified diff. */
export function patchText(patch: string): string {
  const colour = (line: string) => {
    if (/^(---|\+\+\+) /.test(line)) return bold(line)
    if (line.startsWith('@@')) return cyan(line)
    return line.startsWith('+') ? green(line) : line.startsWith('-') ? red(line) : line
  }
  return patch.replace(/\n$/, '').split(/\r?\n/).map(colour).join('\n')
}
