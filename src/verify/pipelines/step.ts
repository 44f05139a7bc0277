import type { Variables } from '../test-commands/call.ts'

export interface Place {
  file: string
  line: number
}

export interface Obstacle extends Place {
  /** Completes "The tests are here, but …". */
  reason: string
}

/** Shell text that a job runs. */
export interface Step {
  job: string
  script: string
  /** Where each line of the script is written. */
  places: Place[]
  /** From the project root. */
  folder: string
  env: Variables
  errexit: boolean
  pipefail: boolean
  /** What keeps the step from running, or its failure from failing the job. */
  obstacle: Obstacle | undefined
}

export function obstacleAt({ file, line }: Place, reason: string): Obstacle {
  return { file, line, reason }
}
