/** The words of a text. Each Chinese or Japanese character is one. */
export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\u3040-\u9fff]|(?:(?![\u3040-\u9fff])[\p{L}\p{N}])+/gu) ?? []
}

/** How much of the shorter text's vocabulary the other has too, from 0 to 1. */
export function sharedWordShare(a: string, b: string): number {
  const [first, second] = [new Set(wordsOf(a)), new Set(wordsOf(b))]
  return [...first].filter((word) => second.has(word)).length / Math.max(1, Math.min(first.size, second.size))
}
