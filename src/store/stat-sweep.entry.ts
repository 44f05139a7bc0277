import { workerData } from 'node:worker_threads'
import { realDisk } from './disk.ts'
import { type SweepJob, sweepBatches } from './stat-sweep.ts'

const job: SweepJob = workerData
sweepBatches(realDisk, job, job.names.split('\0'))
