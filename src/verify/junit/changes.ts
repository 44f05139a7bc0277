import { isFromNode, type TestResult } from './result.ts'

/** The tests whose status differs between two runs. Where several results share a name, a failure stands for them all. */
export function changedTests(before: TestResult[], after: TestResult[]) {
  const statuses = (results: TestResult[]) => {
    const failuresLast = results.toSorted((a, b) => Number(a.status === 'failed') - Number(b.status === 'failed'))
    return new Map(failuresLast.map((result) => [nameOf(result), result.status]))
  }
  const [old, current] = [statuses(before), statuses(after)]
  return [...new Set([...old.keys(), ...current.keys()])]
    .map((name) => ({ name, before: old.get(name) ?? null, after: current.get(name) ?? null }))
    .filter((test) => test.before !== test.after)
}

export function nameOf({ file, classname, suites, name }: TestResult): string {
  const parts = isFromNode({ classname }) ? [file, ...suites, name] : [file, classname, name]
  return [...new Set(parts)].filter(Boolean).join(' > ')
}
