import { replayFindings } from '../run/replay-findings.ts'
import { shortId } from '../store/link.ts'
import { quote } from '../verify/test-commands/call.ts'
import type { Audit, AuditedRun } from '../workflows/audit.ts'
import { bold, cyan, dim, formatTime, green, indent, oneLine, plural, red, verdictWord, yellow } from './text.ts'
import { table } from './text-table.ts'

/** A page for a person to read and sign. */
export function auditText(file: string, audit: Audit): string {
  const { runs, problems, originChecked } = audit
  const judged = runs.filter(({ replay }) => replay.recorded.rules !== null)
  const derived = `${judged.filter(({ replay }) => replay.match).length} of ${judged.length} derived again`
  const unjudged =
    judged.length < runs.length ? `; ${plural(runs.length - judged.length, 'run')} reached no verdict` : ''
  const conclusions = runs
    .filter(({ isExported }) => isExported)
    .map((run) => oneLine(`${run.kind} ${run.key}: ${verdictWord(run.outcome ?? run.status)}`))
  const mark = (isGood: boolean) => (isGood ? green('ok') : red('FAILED'))
  const origin = !originChecked
    ? [yellow('not checked'), 'the origin was not checked: anyone could have made this bundle; pass --trust KEY']
    : [
        mark(problems.length === 0),
        problems.length === 0 ? 'every exported run is signed by a key you trust' : 'see below',
      ]
  const checks = [
    ['Hashes', mark(true), `${plural(audit.objectCount, 'object')} rehashed`],
    [
      'Complete',
      mark(audit.purged.length === 0),
      audit.purged.length === 0 ? 'nothing missing, nothing extra' : `${plural(audit.purged.length, 'file')} purged`,
    ],
    ['Verdicts', mark(runs.every(({ replay }) => replay.match)), derived + unjudged],
    ['Origin', ...origin],
  ]
  return [
    `${bold(`Audit of ${oneLine(file)}`)}\n${dim(`contents ${audit.bundle}`)}`,
    indent(table(checks)),
    problems.map(({ message }) => red(message)).join('\n'),
    audit.purged
      .map(({ object, who, time, reason }) =>
        oneLine(`Purged: ${shortId(object)} by ${who}, ${formatTime(time)}: ${reason}`),
      )
      .join('\n'),
    ...runs.toSorted((a, b) => Number(b.isExported) - Number(a.isExported)).map(runText),
    audit.ok
      ? `${green('The evidence holds:')} each verdict follows from the stored bytes.${originChecked ? '' : ' Who made them was not checked.'}\n${indent(conclusions.join('\n'))}\n\nSigned off by ______________________________   Date ______________`
      : red('The audit failed. Do not rely on this bundle.'),
  ]
    .filter(Boolean)
    .join('\n\n')
}

function runText(run: AuditedRun): string {
  const word = run.replay.match
    ? verdictWord(run.outcome ?? run.status)
    : `claims ${run.outcome ?? run.status}, ${red('not borne out')}`
  const signers = run.signatures.map(
    ({ keyId, isValid, isTrusted }) =>
      `key ${shortId(keyId)} (${isTrusted ? 'trusted' : isValid ? 'not one you named' : 'invalid'})`,
  )
  const rows = [
    ['run', cyan(run.id)],
    ['time', formatTime(run.time)],
    ['revision', run.revision ? `${run.revision}, with any changes that were not committed` : 'none'],
    ['files', `tree ${run.input}`],
    ['signed by', signers.join(', ') || 'nobody'],
    ['rests on', run.uses.map(shortId).join(', ')],
    ...testRows(run),
    ...listed('changed', run.changedFiles ?? []),
    ...(run.isExported ? traceRows(run) : []),
    ...replayFindings(run.replay).map((finding) => ['replay', finding]),
  ]
  const heading = `${bold(oneLine(`${run.kind} ${run.key}`))}: ${oneLine(word)}${run.isExported ? '' : dim(' (supporting)')}`
  return `${heading}\n${indent(table(rows.flatMap(([name = '', value]) => (value ? [[dim(name), value]] : []))))}`
}

function testRows({ tests }: AuditedRun): string[][] {
  if (!tests) return []
  return [
    ['command', quote(tests.argv)],
    ['tests', `${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped`],
    ['reason', tests.reason ?? ''],
    ...listed('it changed', tests.changedInputs),
  ]
}

/** Lists are whole, since the signature stands under all of them. */
function listed(name: string, lines: string[]): string[][] {
  return lines.map((line) => [name, line])
}

function traceRows({ trace }: AuditedRun): string[][] {
  if (!trace) return []
  const { gate, coverage, oracle, criteria, setApart, waivers } = trace
  const buckets = Object.entries(coverage.priorities).filter(([, { total }]) => total > 0)
  const covered = criteria.filter((criterion) => criterion.coverage === 'FULL')
  const bases = ['declared', 'judged', 'mapped', 'live'].map(
    (basis) => [basis, covered.filter((each) => each.basis === basis).length] as const,
  )
  const judges = criteria.flatMap(({ judgedBy: by }) => (by ? `${by.agent}${by.model ? ` (${by.model})` : ''}` : []))
  const firstLine = (text: string) => text.split('\n')[0] ?? ''
  return [
    ['criteria', oracle.inferred ? 'proposed by an agent, not taken from a document' : ''],
    ...listed('criteria', oracle.documents),
    ...(gate?.reasons.map(({ message }) => ['gate', message]) ?? [['gate', 'not evaluated']]),
    [
      'coverage',
      `${coverage.overall.covered} of ${coverage.overall.total}; ${buckets.map(([name, each]) => `${name} ${each.covered} of ${each.total}`).join(', ')}`,
    ],
    ['known as', bases.flatMap(([basis, count]) => (count > 0 ? `${count} ${basis}` : [])).join(', ')],
    ['judged by', [...new Set(judges)].join(', ')],
    [
      'executed',
      `${covered.filter(({ execution }) => execution === 'passed').length} of ${covered.length} covered criteria have passing test results`,
    ],
    ['assumed', coverage.assumedPriorities > 0 ? plural(coverage.assumedPriorities, 'priority', 'priorities') : ''],
    ['trusting', trace.trustDeclared ? 'the labels in tests (--trust-declared)' : ''],
    ...listed(
      'gap',
      criteria
        .filter((each) => each.coverage !== 'FULL')
        .map(({ id, priority, text }) => `${id} (${priority}) ${firstLine(text)}`),
    ),
    ...listed(
      'set apart',
      setApart.map(({ id, status, reason }) => `${id} ${status}: ${reason}`),
    ),
    ...listed(
      'waiver',
      waivers?.entries.map(({ id, valid, title }) => `${id} (${valid ? 'valid' : 'not valid'}) ${title}`) ?? [],
    ),
  ]
}
