import { traceJudge } from '../../verify/trace/judge.ts'

export default traceJudge()
