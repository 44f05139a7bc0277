import { TeaError } from '../../errors.ts'
import type { Priority } from '../criteria/model.ts'
import { type Citable, citedIds, indexCriteria } from '../criteria/references.ts'
import { type FiledWaiver, readWaivers } from './entries.ts'

/** The `waivers` block of the trace summary. No waiver, valid or not, changes a gate. */
export interface WaiverRegister {
  register: string
  read_error: string | null
  filed: number
  valid: number
  invalid: number
  entries: Waiver[]
}

export interface Waiver {
  id: string
  title: string
  covers: string[]
  priority: Priority | null
  valid: boolean
  failed_checks: string[]
  expires: string | null
}

export interface WaiverInput {
  file: string
  bytes: Uint8Array
  /** The date recorded in the run, as `YYYY-MM-DD`. */
  today: string
  gate: 'PASS' | 'CONCERNS' | 'FAIL' | null
  criteria: readonly (Citable & { text: string })[]
}

const UNANSWERED =
  /^\W*(none|n\/a|tb[dac]|todo|unknown|unassigned|nobody|backlog|pending|not (yet )?(set|defined|assigned|specified|planned)|\{.*\})(?![\p{L}\d])|^[^\p{L}\p{N}]*$/iu
const AUTHORITY =
  /\b([SE]?VP|vice president|president|C[A-Z]{1,2}O|chief|director|head of|product (owner|manager|lead)|founder)\b/i
const BUSINESS_NEED =
  /\b(business|customers?|clients?|contract\w*|regulat\w*|complian\w*|legal\w*|revenue|sales|market\w*|launch\w*|partners?|SLAs?|deadline|commit(ted|ments?)|audit\w*|pilot|renewals?|penalt\w+|users|tenants?|financ\w+)\b/i
const CONVENIENCE =
  /\b(flaky|too (hard|difficult|slow|much work)|(hard|difficult|awkward|tedious) to (test|write|automate|set up)|no time|ran out of time|(did not|didn't|don't|do not) have time|inconvenien\w+|no business)\b/i
const SECURITY =
  /\b(secur\w+|auth[nz]?|(un)?authenticat\w+|(un)?authori[sz]\w+|oauth\w*|log[- ]?in|sign[- ]?in|passwords?|credentials?|permissions?|access control|rbac|encrypt\w*|csrf|xss|injection|mfa|2fa|jwt|(access|api|session|bearer) (tokens?|keys?)|40[13]|forbidden)\b/i
const OPEN_ENDED =
  /(?<!\b(?:not|never|n't) (?:\w+ ){0,2})\b(indefinite\w*|permanent\w*|auto-?renew\w*|until further notice|(appl(y|ies)|extends?|carr(y|ies) over|rolls? over) to (all |the |any )?(next|later|future|subsequent)|and (all )?(later|future|subsequent) releases)/i

/** Checks each waiver in a register. A check that the text does not answer fails. */
export function judgeWaivers(input: WaiverInput): WaiverRegister {
  const { file: register, bytes, criteria } = input
  let filed: FiledWaiver[]
  try {
    filed = readWaivers(bytes, register)
  } catch (error) {
    if (!(error instanceof TeaError)) throw error
    return { register, read_error: error.message, filed: 0, valid: 0, invalid: 0, entries: [] }
  }
  const find = indexCriteria(criteria)
  const entries = filed.map((waiver) => checkWaiver(waiver, input, find))
  const valid = entries.filter((entry) => entry.valid).length
  return { register, read_error: null, filed: entries.length, valid, invalid: entries.length - valid, entries }
}

function checkWaiver(
  { id, title, fields }: FiledWaiver,
  { today, gate }: WaiverInput,
  find: (name: string) => WaiverInput['criteria'],
): Waiver {
  const answer = (text = '') => (UNANSWERED.test(text) ? '' : text)
  const about = fields.covers ?? title
  const whole = about
    .split(/[\s,;]+/)
    .flatMap((word) => find(word).filter((one) => one.id === word && !/^AC\W*\d+$/.test(word)))
  const names =
    whole.length > 0
      ? whole.map((one) => one.id)
      : citedIds(about).map((cited) => (cited.story ? `${cited.story}-${cited.id}` : cited.id))
  const covered = names.flatMap((name) => find(name))
  const reason = `${answer(fields.reason)}\n${answer(fields.justification)}`.trim()
  const approver = answer(fields.approver)
  const [name = '', ...roles] = approver.split(/[,(]| [-–—] /)
  const isNamed = answer(name) !== '' && !AUTHORITY.test(name) && answer(roles.join(' ')) !== ''
  const expires = dateIn(fields.expiry)
  const approved = dateIn(fields.approvalDate)
  const due = dateIn(fields.dueDate)
  const followUp = [fields.monitoring, fields.fixTarget, fields.owner, fields.verification].every(
    (text) => answer(text) !== '',
  )
  const checks = {
    fail_only: gate === 'FAIL',
    business_justification: BUSINESS_NEED.test(reason) && !CONVENIENCE.test(answer(fields.reason) || reason),
    approver_authority: isNamed && AUTHORITY.test(roles.join(' ')),
    expiry_present: expires !== null && !OPEN_ENDED.test(fields.expiry ?? ''),
    remediation_due_date: due !== null,
    not_security:
      covered.length > 0 && ![title, about, ...covered.map(({ text }) => text)].some((text) => SECURITY.test(text)),
    contract_complete: reason !== '' && isNamed && approved !== null && expires !== null && due !== null && followUp,
    not_expired: expires === null || expires >= today,
  }
  const failed = Object.entries(checks).flatMap(([check, passes]) => (passes ? [] : [check]))
  const priority = /\bP[0-3]\b/.exec(`${fields.priority ?? ''} ${about} ${title}`)?.[0] as Priority | undefined
  const covers = [...new Set(names.map((one) => (find(one).length === 1 ? (find(one)[0]?.id ?? one) : one)))]
  return { id, title, covers, priority: priority ?? null, valid: failed.length === 0, failed_checks: failed, expires }
}

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec']
const MONTH = `(${MONTHS.join('|')})[a-z]{0,6}\\.?`
const DAY = '(\\d\\d?)(?:st|nd|rd|th)?'
const NAMED_MONTH = new RegExp(`\\b(?:${MONTH} ${DAY}|${DAY} ${MONTH}),? (\\d{4})\\b`, 'gi')

/** The first real date written year first or with its month's name. `01/02/2027` is none: it could be either of two. */
function dateIn(written = ''): string | null {
  const text = written.replace(NAMED_MONTH, (_, monthFirst, daySecond, dayFirst, monthSecond, year) => {
    return `${year}-${MONTHS.indexOf((monthFirst ?? monthSecond).toLowerCase()) + 1}-${daySecond ?? dayFirst}`
  })
  const [, year, month = '', day = ''] = /(?<!\d)(\d{4})[-/.‑–](\d\d?)[-/.‑–](\d\d?)(?!\d)/.exec(text) ?? []
  if (!year || UNANSWERED.test(text)) return null
  const date = `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`
  return new Date(Date.UTC(Number(year), Number(month) - 1, Number(day))).toISOString().startsWith(date) ? date : null
}
