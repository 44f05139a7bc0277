import type { KeyObject } from 'node:crypto'
import { TeaError } from '../errors.ts'
import { type DsseEnvelope, STATEMENT_TYPE, type Statement, signStatement } from '../store/attestation/dsse.ts'
import { keepAttestation } from '../store/attestation/stored.ts'
import { shortId } from '../store/link.ts'
import type { Run } from '../store/manifest.ts'
import type { ObjectReader } from '../store/objects.ts'
import type { Store } from '../store/store.ts'
import { readResults } from '../verify/junit/recorded.ts'
import { readTraceVerdict } from '../verify/trace/verdict.ts'
import { replay } from './replay.ts'

const PREDICATE_TYPES = {
  tests: 'https://in-toto.io/attestation/test-result/v0.1',
  gate: 'urn:tea-store:gate:v1',
  run: 'urn:tea-store:run:v1',
}

/** Signs a run, once a replay has borne it out, and keeps the signature beside it. */
export async function attest(
  store: Store,
  run: Run,
  privateKey: KeyObject,
): Promise<{ statement: Statement; envelope: DsseEnvelope }> {
  if (!(await replay(store.objects, run)).match) {
    throw new TeaError(
      'NOT_ATTESTABLE',
      `Run ${shortId(run.id)} was not signed, because its verdict cannot be derived again.`,
      {
        hint: `\`tea replay ${shortId(run.id)}\` says why.`,
        kind: 'check',
      },
    )
  }
  const subject = [
    { name: 'run', digest: { sha256: run.id } },
    { name: 'input', digest: { sha256: run.input.hash } },
  ]
  const statement: Statement = { _type: STATEMENT_TYPE, subject, ...predicateOf(store.objects, run) }
  const envelope = signStatement(statement, privateKey)
  await keepAttestation(store, run.id, privateKey, envelope)
  return { statement, envelope }
}

function predicateOf(objects: ObjectReader, run: Run): Pick<Statement, 'predicateType' | 'predicate'> {
  if (run.kind === 'run') {
    const results = readResults(objects, run)
    const named = (wanted: string) =>
      results
        .filter(({ status }) => status === wanted)
        .map(({ file, classname, suites, name }) => [file ?? classname, ...suites, name].filter(Boolean).join(' > '))
    // The format has no word for an empty or skipped suite, and neither is a pass.
    const predicate = {
      result: run.outcome === 'pass' ? 'PASSED' : 'FAILED',
      configuration: [{ name: 'request.json', digest: { sha256: run.request.hash } }],
      ...(results.length > 0 && { passedTests: named('passed'), warnedTests: [], failedTests: named('failed') }),
    }
    return { predicateType: PREDICATE_TYPES.tests, predicate }
  }
  const { kind, key, status, outcome, rules, revision, time } = run
  const facts = { kind, key, status, outcome, rules, revision, time }
  const verdict = readTraceVerdict(objects, run)
  if (!verdict) return { predicateType: PREDICATE_TYPES.run, predicate: facts }
  const { gate, coverage, trustDeclared } = verdict
  const predicate = {
    ...facts,
    gate: gate?.status ?? null,
    reasons: gate?.reasons.map(({ code }) => code) ?? [],
    coverage,
    trustDeclared,
  }
  return { predicateType: PREDICATE_TYPES.gate, predicate }
}
