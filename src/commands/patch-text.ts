import { bold, cyan, dim, green, red } from './text.ts'

/** Colours a diff. A carriage return is shown as `^M` where the lines of one file end in both ways. */
export function patchText(patch: string): string {
  return patch
    .replace(/\n$/, '')
    .split(/\n(?=diff --git )/)
    .map(colourFile)
    .join('\n')
}

function colourFile(patch: string): string {
  const lines = patch.split('\n')
  const firstHunk = lines.findIndex((line) => line.startsWith('@@'))
  const isContent = (line: string, index: number) => firstHunk >= 0 && index > firstHunk && /^[-+ ]/.test(line)
  const hasBareEnding = lines.some(
    (line, index) => isContent(line, index) && !line.endsWith('\r') && !lines[index + 1]?.startsWith('\\'),
  )
  const colour = (line: string, index: number) => {
    if (line.startsWith('@@')) return cyan(line)
    if (!isContent(line, index)) return line.startsWith('\\') ? dim(line) : bold(line)
    const text = line.replace(/\r$/, hasBareEnding ? '^M' : '')
    return line.startsWith('+') ? green(text) : line.startsWith('-') ? red(text) : text
  }
  return lines.map(colour).join('\n')
}
