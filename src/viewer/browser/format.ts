const NUMBER = new Intl.NumberFormat('en-US', { maximumFractionDigits: 1 })

export const formatNumber = (value: number) => NUMBER.format(value)
export const shortId = (id: string) => id.slice(0, 12)

/** In UTC, like the reports, so that two readers see the same page. */
export const formatTime = (time: string) => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`

export function formatSize(sizeBytes: number): string {
  if (sizeBytes < 1024) return `${sizeBytes} B`
  return sizeBytes < 1 << 20 ? `${formatNumber(sizeBytes / 1024)} KiB` : `${formatNumber(sizeBytes / (1 << 20))} MiB`
}

/** Whether a text holds every word of a query, in any case. */
export function matcher(query: string): (lowerCaseText: string) => boolean {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean)
  return (text) => words.every((word) => text.includes(word))
}
