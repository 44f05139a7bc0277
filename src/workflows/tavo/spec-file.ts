import * as v from 'valibot'
import { parseJson } from '../../parse.ts'
import { type Problem, problemsOf, Refusal } from '../../verify/change/refusal.ts'
import { MAX_SPEC_BYTES, parseSpecs } from '../../verify/tavo/generator-spec.ts'
import { readNamedFile } from './input.ts'

/** Reads a generator spec as JSON, without checking its shape. */
export async function readSpec(source: string, read: (limitBytes: number) => Promise<Buffer>): Promise<unknown> {
  try {
    return parseJson(v.unknown(), await read(MAX_SPEC_BYTES), source)
  } catch (error) {
    throw new Refusal(problemsOf(error, 'invalid-spec-json').map((problem) => ({ ...problem, path: '$' })))
  }
}

/** Everything that is wrong with the shape of a spec file. */
export async function validateSpecFile(root: string, file: string): Promise<{ spec: unknown; problems: Problem[] }> {
  let spec: unknown = null
  try {
    spec = await readSpec(file, (limitBytes) => readNamedFile(root, file, limitBytes))
    parseSpecs(spec)
    return { spec, problems: [] }
  } catch (error) {
    return { spec, problems: problemsOf(error).map((problem) => ({ ...problem, file })) }
  }
}
