import { ContextSchema } from './context.ts'
import { GeneratorInputSchema } from './generator-spec.ts'

export default {
  'schemas/context-v1.schema.json': ContextSchema,
  'generator-spec.schema.json': GeneratorInputSchema,
}
