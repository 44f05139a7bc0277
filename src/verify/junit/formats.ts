import * as v from 'valibot'
import { TestRunVerdictSchema } from './recorded.ts'
import { TestResultSchema } from './result.ts'

export default {
  'schemas/test-results-v1.schema.json': v.array(TestResultSchema),
  'schemas/test-run-v1.schema.json': TestRunVerdictSchema,
}
