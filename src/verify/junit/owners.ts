import { MASK } from '../../store/secret-shapes.ts'
import { fitOf } from './fit.ts'
import {
  canonical,
  fixedLengthOf,
  keysOfResult,
  keysOfTest,
  patternOf,
  type TestIdentity,
  templateOf,
} from './names.ts'
import { Namesakes, placesOfResult, placesOfTest } from './namesakes.ts'
import { isFromNode, type TestResult } from './result.ts'

/** Tells whether any of these tests has a result's name, and how well those that fit it best do. */
export function resultOwners(allTests: readonly TestIdentity[]) {
  const testsByKey = new Namesakes(allTests, keysOfTest, placesOfTest)
  const templates = new Map(
    allTests.flatMap((test) => (templateOf(patternOf(test)) ? [[test, templateOf(patternOf(test))]] : [])),
  )
  const claims = new Map<TestResult, Claim>()
  const claimOn = (result: TestResult): Claim => {
    let claim = claims.get(result)
    if (claim) return claim
    claim = bestOf(
      testsByKey.find(keysOfResult(result), () => placesOfResult(result)).map((test) => fitOf(result, test)),
    )
    if (claim.fit === 0) {
      const name = canonical(result.name)
      claim = bestOf(Array.from(templates, ([test, isRow]) => (isRow?.(name) ? fitOfRow(result, test) : 0)))
    }
    claims.set(result, claim)
    return claim
  }
  return { claimOn, isNamed: (result: TestResult) => keysOfResult(result).some((key) => testsByKey.has(key)) }
}

/** How well the tests that fit a result best fit it, and how many they are. */
interface Claim {
  fit: number
  count: number
}

function bestOf(fits: number[]): Claim {
  const fit = fits.reduce((best, each) => Math.max(best, each), 0)
  return { fit, count: fits.filter((each) => each === fit).length }
}

/** Below 1, so that a test with the very name comes before any template, and a fuller template before a barer one. */
export function fitOfRow(result: TestResult, test: TestIdentity): number {
  const fixedLength = fixedLengthOf(patternOf(test))
  const isAnchored = fixedLength > 0 || result.file !== null || test.suites.length > 0
  const fit = isAnchored && result.name !== '' ? fitOf(result, test) : 0
  return fit === 0 ? 0 : (fit * 1000 + fixedLength) / 1e12
}

/** A word of a title or path may also be a secret's value. Masking it must not hide the test's failure. */
export function unmasked(result: TestResult, allTests: readonly TestIdentity[]): TestResult[] {
  if (![result.name, result.file, result.classname].some((text) => text?.includes(MASK))) return [result]
  const fits = (masked: string, text: string) => masked === text || templateOf(masked.replaceAll(MASK, '%s'))?.(text)
  const keys = keysOfResult(result)
  const owners = allTests.filter(
    (test) =>
      (!result.file?.includes(MASK) || fits(result.file, canonical(test.file))) &&
      keysOfTest(test).some((own) => keys.some((key) => fits(key, own))),
  )
  if (owners.length > 1 && result.status !== 'failed') return []
  const hidesPlace = [result.file, result.classname].some((text) => text?.includes(MASK))
  return owners.map(({ file, suites, title }) => ({
    ...result,
    ...(result.name.includes(MASK) && { name: isFromNode(result) ? title : [...suites, title].join(' > ') }),
    ...(hidesPlace && { file }),
  }))
}
