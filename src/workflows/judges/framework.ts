export { setupJudge as default } from '../../verify/framework/judge.ts'
