export type { AgentChoice, AgentName } from './agents/options.ts'
export { type AttemptRecord, type FailureClass, readAttemptRecords, type Usage } from './attempt-record.ts'
export { type Configuration, loadConfiguration } from './config/configuration.ts'
