import { refuse } from '../../verify/change/refusal.ts'
import { expandFeature, generateFile, needsPagesDir } from '../../verify/tavo/generator.ts'
import { parseSpecs } from '../../verify/tavo/generator-spec.ts'
import type { App } from './app.ts'
import type { Wish } from './change-targets.ts'

/** The files of a generator spec. A plan gives no hash for them, so only a direct command may force one. */
export async function generatorWishes(app: App, spec: unknown, mayForce: boolean): Promise<Wish[]> {
  const specs = parseSpecs(spec).flatMap(expandFeature)
  if (specs.length === 0) refuse('change-plan-invalid', 'The spec is an empty list.', 'Remove the operation.')
  const pagesDir = specs.some(needsPagesDir) ? (await app.config()).pagesDir : ''
  return specs.map((each) => {
    const { kind, file, content, force } = generateFile(each, pagesDir)
    return {
      file,
      generator: kind,
      edit(actual) {
        if (actual === null || (force && mayForce)) return { action: 'write', expected: actual, content }
        if (mayForce) refuse('change-target-exists', 'The file already exists.', 'Look at it, then pass --force.')
        refuse(
          'change-target-exists',
          `The file already exists${force ? ', and `force` cannot replace a file in a plan, which gives no hash for it' : ''}.`,
          'Edit it with replace-range, or remove it with delete-file in an earlier plan.',
        )
      },
    }
  })
}
