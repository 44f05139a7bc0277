import { MappingSchema } from './mapping.ts'
import { AgentRequestSchema, TraceRequestSchema } from './request.ts'
import { TraceVerdictSchema } from './verdict.ts'

export default {
  'schemas/trace-mapping-v1.schema.json': MappingSchema,
  'schemas/trace-request-v1.schema.json': TraceRequestSchema,
  'schemas/trace-agent-request-v1.schema.json': AgentRequestSchema,
  'schemas/trace-verdict-v1.schema.json': TraceVerdictSchema,
}
