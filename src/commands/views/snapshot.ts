import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import type { RunView } from '../run-view.ts'

export default {
  show: ({ store }, run) =>
    parseJson(v.object({ message: v.string() }), store.objects.read(run.request), 'request.json').message,
} satisfies RunView
