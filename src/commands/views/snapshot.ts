import { readSnapshotMessage } from '../../run/descriptions.ts'
import type { RunView } from '../run-view.ts'

export default { show: ({ store }, run) => readSnapshotMessage(store.objects, run) } satisfies RunView
