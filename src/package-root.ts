import { fileURLToPath } from 'node:url'

/** The installed package's folder. This file and every bundle chunk lie one level below it. */
export const packageRoot = fileURLToPath(new URL('..', import.meta.url))
