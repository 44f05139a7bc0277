/**
 * What a sentence does with an id. It `claims` it for the test; `denies` that the test covers it; or only `mentions` it,
 * as in "see AC-4" and "AC-4 is covered by TestRefund".
 */
export type Stance = 'claims' | 'denies' | 'mentions'

const TESTED = '(?:assert|test|cover|verifi|check|exercis|validat|address|implement|handl|prov)(?:ed|en)'
const NOT = String.raw`(?:\bnot|n't|\bnever|\bno longer|\bcannot|\bnor)`
const ADVERB = String.raw`(?: (?:yet|be|being|been|currently|directly|fully|really|actually|explicitly|\w+ly)){0,2}`
const HERE = '(?:here|yet|(?:in|by) (?:this|these|the) (?:\\w+ )?(?:tests?|files?|suites?|specs?))'

const NEGATION = new RegExp(`${NOT}|not`, 'i')

/** Tests for either of two patterns. The second needs a negation, and is slow to compile, so it waits until there is one. */
function either(plain: string, negated: string): (text: string) => boolean {
  const [plainPattern, negatedPattern] = [new RegExp(plain, 'i'), new RegExp(negated, 'i')]
  return (text) => plainPattern.test(text) || (NEGATION.test(text) && negatedPattern.test(text))
}

/** Words that speak of the testing itself, wherever they stand. */
const denies = either(
  [
    String.raw`\buntested\b|\bno (?:\w+ )?(?:tests?|coverage|assertions?) (?:for|of|yet|here|exists?)\b`,
    String.raw`out[- ]of[- ]scope (?:here|per|for (?:this|now|these))|(?:outside|beyond|out of) (?:the scope of this|this \w+'s scope)`,
    '不在.{0,8}范围|未(?:测试|覆盖)|不(?:测试|覆盖)|対象外|範囲外|범위 ?(?:밖|외)|hors (?:du )?(?:scope|périmètre)|non testé|fuera de(?:l)? alcance|fora d[oe] escopo|nicht getestet',
  ].join('|'),
  [
    `${NOT}${ADVERB} (?:asserted|tested|exercised|testable|${TESTED} ${HERE})`,
    `(?:this|these|we|test|tests) (?:do|does|will|can)(?: ?${NOT}|not)${ADVERB} (?:assert|test|cover|verify|check|exercise|prove)`,
  ].join('|'),
)
/** Words that could also describe the product's behaviour: "rejects a token that is out of scope". */
const PUT_OFF = String.raw`out[- ]of[- ]scope|\b(?:deferred|postponed|descoped|n/a)\b`
const NOT_TESTED = `${NOT}${ADVERB} (?:${TESTED}|in scope|applicable|relevant)`
const mayDeny = either(PUT_OFF, NOT_TESTED)
const LEAD_IN = /^[\s:)\]—–-]*(?:\(|(?:is|are|was|were|remains?) )?(?:still |explicitly )?/i
/** For what follows an id, without its `LEAD_IN`. */
const opensWithDenial = either(
  `^(?:${PUT_OFF}|(?:pending|missing|skipped|omitted|excluded|todo|tbd|wip|later|manual(?: only)?|dropped|removed)(?:$|[.,;)]| (?:here|for now|until)))`,
  `^(?:${NOT_TESTED}|is${NOT} ${TESTED})`,
)
const STILL_TO_TEST = new RegExp(
  String.raw`^[ )]*(?:will|would|should|must|needs? to|has to|is to) (?:\w+ )?be ${TESTED}|^ (?:does not|doesn't) apply|^ (?:still )?needs? (?:a |its own |more )?tests?`,
  'i',
)
const deniesAfter = (text: string) => opensWithDenial(text.replace(LEAD_IN, '')) || STILL_TO_TEST.test(text)
const deniesBefore = either(
  String.raw`\b(?:except|excluding|without|skips?|skipping|rather than|instead of|unrelated to|out[- ]of[- ]scope)[ :]*$`,
  String.raw`(?:${NOT}(?: (?:assert|test|cover|verify|check|exercise|prove)(?:s|ing)?)?(?: (?:for|about|the))?|\bnot (?:${TESTED}|in scope))[ :]*$`,
)
const TO_DO = /\b(?:TODO|FIXME|TBD)\b|^\W*(?:@todo\b|to ?do:)|[✗✘❌☐]/
const ELSEWHERE = new RegExp(
  String.raw`\b${TESTED} (?:elsewhere|separately|manually|(?:in|by|under|via) (?!(?:this|these|the following|the (?:tests?|assertions?) below)\b)(?:[^.;]{0,60}(?:tests?|specs?|suites?|files?|story|e2e|review|QA)\b|\S*[tT]est|['"\`“]))|\b(?:has|have|gets?) (?:its|their) own (?:tests?|suites?|files?)|\b(?:lives?|belongs?) (?:in|to) \S*(?:test|spec|story)`,
  'i',
)
const ASIDE_BEFORE =
  /\b(?:see(?: also)?|cf\.?|(?:un)?like|as in|same as|similar to|compare|vs\.?|related(?: to)?|depends on|assumes|precondition (?:for|of)|set ?up for|formerly|was|previously|outside|not part of|contradicts)(?: the)?[ :]*$/i

/**
 * `before` and `after` are the rest of the id's clause. A title, and a comment that opens with `AC-3:`, go on to
 * describe the behaviour, so there only words about the testing, or right beside the id, turn the claim down.
 */
export function stanceOf(before: string, after: string, isTitle: boolean): Stance {
  const clause = `${before} ${after}`
  if (denies(clause) || deniesAfter(after) || deniesBefore(before)) return 'denies'
  if (TO_DO.test(isTitle ? (/^\W*\w+:/.exec(before)?.[0] ?? '') : clause)) return 'denies'
  const describes = isTitle || (!/\p{L}/u.test(before) && /^\s*(?:\([^)]*\)|\[[^\]]*\])?\s*[:：—–-]/.test(after))
  if (!describes && mayDeny(clause)) return 'denies'
  return ELSEWHERE.test(clause) || ASIDE_BEFORE.test(before) || /^ is(?: not|n't) part of/.test(after)
    ? 'mentions'
    : 'claims'
}
