import type { Reader } from '../tally.ts'

/** Maestro prints a summary only when it is given a folder of flows, or a report format. */
export const readMaestro: Reader = (tally) => ({
  line(text) {
    if (/^\[Failed\] /.test(text)) tally.fault = 'a flow failed'
    const [, count, total, word] = /^(\d+)\/(\d+) Flows? (Passed|Failed)\b/.exec(text) ?? []
    const [named, others] = [Number(count), Number(total) - Number(count)]
    if (word) tally.add(word === 'Passed' ? { passed: named, cancelled: others } : { failed: named, passed: others })
  },
})
