import { DiagnosticSchema, EnvelopeSchema } from './envelope.ts'

/** Each `formats.ts` lists the JSON formats of its folder, by the path of the schema that `npm run schemas` writes. */
export default {
  'schemas/protocol-v1.schema.json': EnvelopeSchema,
  'schemas/diagnostic-v1.schema.json': DiagnosticSchema,
}
