import type { Line } from './lines.ts'

/** The paths that a File List names: the first on each line, and any other in backticks. */
export function readFileList(lines: Line[]): string[] {
  const sources = lines.flatMap(({ kind, source }) => (kind === 'heading' ? [] : source.split('\n')))
  return sources.flatMap((source) => {
    const quoted = Array.from(source.matchAll(/`([^`]+)`/g), ([, path = '']) => path)
    const words = source
      .replace(/\\(?=_)/g, '')
      .replace(/\*\*(?=tests\*\*)|(?<=\*\*tests)\*\*/g, '__')
      .split(/[\s|,;`*]+|\]\(/)
    const first = words.map((word) => word.replace(/^[("']|^\[(?![^/]*\])|[):."']+$/g, '')).find(isPath)
    // What follows a dash describes the file, and may mention others.
    const remark = source.search(/ [-–—] | \(/)
    const listed = quoted.filter(
      (path, at) => isPath(path) && (at === 0 || remark < 0 || source.indexOf(path) < remark),
    )
    const paths =
      listed.length > 0 && (!first || listed.some((path) => path.includes(first))) ? listed : first ? [first] : []
    return paths.map((path) =>
      path
        .replaceAll('\\', '/')
        .replace(/^\.\//, '')
        .replace(/:\d+(-\d+)?$/, ''),
    )
  })
}

function isPath(word: string): boolean {
  return (
    word.length < 400 &&
    !word.includes('://') &&
    /[^\s.]\.[A-Za-z]\w{0,9}(:\d+(-\d+)?)?$/.test(word) &&
    !/^(e\.g|i\.e)$/.test(word)
  )
}
