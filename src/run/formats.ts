import { AttemptRecordSchema } from './attempt-record.ts'

export default { 'schemas/attempt-v1.schema.json': AttemptRecordSchema }
