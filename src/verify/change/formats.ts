import { ChangePlanSchema } from './plan.ts'
import { ReceiptSchema } from './receipt.ts'

export default {
  'schemas/change-plan-v1.schema.json': ChangePlanSchema,
  'schemas/change-receipt-v1.schema.json': ReceiptSchema,
}
