/** The command line that verifies these files. A comma in a name is written `\,`. */
export function verifyCommand(files: string[]): string {
  if (files.length === 0) return 'tavo verify --json'
  const list = files.map((file) => file.replaceAll(',', '\\,')).join(',')
  return `tavo verify --files${list.startsWith('-') ? '=' : ' '}'${list.replaceAll("'", "'\\''")}' --json`
}

/** Reads the value of `--files`. Neighbouring pieces that together name an existing file are one name with commas. */
export function splitFileList(list: string, exists: (path: string) => boolean): string[] {
  const pieces = list.split(/(?<!\\),/).map((piece) => piece.replaceAll('\\,', ','))
  const files: string[] = []
  while (pieces.length > 0) {
    const joins = [4, 3, 2, 1].filter((count) => count <= pieces.length)
    const nameOf = (count: number) => pieces.slice(0, count).join(',')
    const count = joins.find((each) => exists(nameOf(each)) || exists(nameOf(each).trim())) ?? 1
    files.push(exists(nameOf(count)) ? nameOf(count) : nameOf(count).trim())
    pieces.splice(0, count)
  }
  return files.filter(Boolean)
}
