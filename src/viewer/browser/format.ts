/** To one decimal, with commas. `Intl` would take a tenth of the time that a large report needs to open. */
export const formatNumber = (value: number) => String(Math.round(value * 10) / 10).replace(/\B(?=(\d{3})+\b)/g, ',')
export const shortId = (id: string) => id.slice(0, 12)

/** In UTC, like the reports, so that two readers see the same page. */
export const formatTime = (time: string) => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`

export function formatSize(sizeBytes: number): string {
  if (sizeBytes < 1024) return `${sizeBytes} B`
  return sizeBytes < 1 << 20 ? `${formatNumber(sizeBytes / 1024)} KiB` : `${formatNumber(sizeBytes / (1 << 20))} MiB`
}

/** In the order that a person expects: `1.2` comes before `1.10`. */
export function sortNaturally(texts: Iterable<string>): string[] {
  const keyOf = (text: string) => text.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(16, '0'))
  return [...texts].sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1))
}
