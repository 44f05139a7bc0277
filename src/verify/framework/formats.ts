import { SetupRequestSchema } from './request.ts'
import { SetupVerdictSchema } from './verdict.ts'

export default {
  'schemas/setup-request-v1.schema.json': SetupRequestSchema,
  'schemas/setup-verdict-v1.schema.json': SetupVerdictSchema,
}
