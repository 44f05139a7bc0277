import type { Judge } from '../../verify/judge.ts'

/** A snapshot claims nothing but its tree, so replaying one comes down to rehashing it. */
export default {
  rules: 'snapshot/1',
  judge: async () => ({ status: 'completed', outcome: null, verdict: null, outputs: {}, publishes: [] }),
} satisfies Judge<null>
