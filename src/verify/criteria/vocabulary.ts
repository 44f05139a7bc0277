const anyOf = (...words: string[]) => `(?:${words.join('|')})`

const CRITERIA_NAME = anyOf(
  'acceptance[ -](?:criteri(?:a|on|as)|scenarios?|tests?|conditions|requirements)',
  'conditions of satisfaction',
  '[验驗][收证證](?:标准|標準|条件|條件|准则|準則|场景|場景|情境)',
  '接受[标標][准準]',
  '受け?入れ?(?:基準|条件|シナリオ)',
  '(?:인수|수용|수락|승인|완료) ?(?:기준|조건|시나리오)',
  '(?:crit[ée]rios?|cen[áa]rios?|escenarios?) de (?:aceite|aceita[çc][ãa]o|aceptaci[óo]n)',
  "(?:crit[èe]res?|sc[ée]narios?) d['’ ]accepta(?:tion|nce)",
  '(?:criteri|scenari) di accettazione',
  '(?:akzeptanz|abnahme)(?:kriterien|szenarien)',
  'acceptatiecriteria',
  'acceptanskriterier',
  'kryteria akceptacji',
  'kabul kriterleri',
  'kriteria penerimaan',
  'tiêu chí (?:chấp nhận|nghiệm thu)',
  '(?:критерии|сценарии) при[её]мки',
  'критерії (?:прийняття|приймання)',
  'معايير القبول',
)
const NAMES_CRITERIA = new RegExp(CRITERIA_NAME, 'iu')
const BEGINS_WITH_CRITERIA = new RegExp(
  `^(?:[\\p{L}\\d.-]+ ){0,3}${CRITERIA_NAME}(?:$| ?[-–—:：/&(（]| (?:for|from|and|by) )`,
  'iu',
)
const ONLY_CRITERIA = new RegExp(`^${CRITERIA_NAME}(?: ?[(（][^)）]*[)）])? ?[:：]`, 'iu')
const REPORTS_ON_CRITERIA =
  /\b(verif|validat|coverage|mapping|map\b|status|met\b|review|traceab|trace\b|results?\b|matrix|audit|evidence|complian|assessment|summary|satisf(?!action)|complet|passed|notes?\b|clarif)/i

/** Sections that tell what was done or point elsewhere. Nothing under one is a criterion. */
const RECORD = new RegExp(
  `^${anyOf(
    '(?:dev )?agent record',
    'qa (?:results?|review|notes|gate)',
    '(?:senior developer |code |post-|adversarial )?review(?:$| (?:findings|follow|notes|record|results|log|summary|date|triage|outcome))',
    '(?:spec )?change ?log',
    '(?:revision|version|change) history',
    'completion (?:notes|summary|status)',
    'debug log',
    'references?$',
    'sources?$',
    '(?:story )?definition of done',
    'dod$',
    'out[ -]of[ -]scope',
    'non-goals',
    'story wrap up',
    'previous story',
    'traceability',
    '(?:n?frs?|nfr/fr|fr/nfr|ac|requirements?|test)(?: (?:and|&|/) nfrs?)?[ -](?:coverage|mapping|traceability|covered|addressed)',
    '.*coverage (?:map|matrix)',
    '变更(?:日志|记录)',
    '开发代理记录',
    '変更履歴',
  )}`,
  'iu',
)

/** Sections that advise the developer. Criteria under one count only if their story has no others. */
const NOTES = new RegExp(
  `^${anyOf(
    '(?:(?:dev|developer|development|technical|tech|implementation|design|additional|testing|test) )?notes?',
    'dev(?:eloper)? (?:context|guardrails|technical guidance)',
    'tasks?(?: ?(?:/|&|and) ?sub-?tasks?)?',
    'sub-?tasks',
    'prerequisites?',
    'open questions',
    'risks?(?: (?:and|&) mitigations?)?',
    '开发(?:备注|说明|笔记)',
    '任务(?: ?/ ?子任务)?',
    '备注',
  )}$`,
  'iu',
)

const GIVEN =
  /^(?:(?:given|dado|dada|dados|dadas|[ée]tant donn[ée]e?s?|soit|angenommen|gegeben|dato|gegeven|дано|допустим|zakładając)(?![\p{L}\p{N}])|给定|給定|假设|假設|假如|假定|前提|주어진)/iu
const LATER_STEP =
  /^(?:(?:when|then|and|but|or|quando|então|cuando|entonces|quand|lorsque|alors|et|mais|wenn|dann|und|aber|allora|когда|тогда|то|и|e|y)(?![\p{L}\p{N}-])|当|當|则|則|那么|那麼|并且|並且|而且|且|もし|ならば|かつ)/iu

/** A heading or label without the emoji, number, colon and remark in brackets around its name. */
function sectionName(title: string): string {
  return title
    .slice(0, 200)
    .normalize('NFC')
    .replace(/^[^\p{L}]+/u, '')
    .replace(/ ?[(（[].*$/, '')
    .replace(/[^\p{L}\p{N}]+$/u, '')
}

export type SectionRole = 'criteria' | 'record' | 'notes' | 'files' | 'other'

export function roleOf(title: string): SectionRole {
  const name = sectionName(title)
  if (NAMES_CRITERIA.test(name)) {
    if (REPORTS_ON_CRITERIA.test(name.replace(/(?: [-–—]|:| for) .{12,}$|(?<=criteria) (?:&|and|\/) .*$/i, '')))
      return 'record'
    return BEGINS_WITH_CRITERIA.test(name) || name.length < 40 ? 'criteria' : 'other'
  }
  if (/^(acceptance|ACs?)$/i.test(name)) return 'criteria'
  if (/^(file list|files? (changed|created|modified|touched)|(changed|modified) files|文件(列表|清单))/i.test(name))
    return 'files'
  if (RECORD.test(name)) return 'record'
  return NOTES.test(name) ? 'notes' : 'other'
}

/** The length of a plain `Acceptance criteria:` that `text` starts with, or 0. */
export function criteriaLabelLength(text: string): number {
  return ONLY_CRITERIA.exec(text)?.[0].length ?? (new RegExp(`^${CRITERIA_NAME}$`, 'iu').test(text) ? text.length : 0)
}

/** A name that stands for the criteria only in a story that has no other section of them. */
export const isSecondChoice = (title: string) => /^acceptance tests?$/i.test(sectionName(title))
export const mentionsCriteria = (source: string) => NAMES_CRITERIA.test(source.slice(0, 80))
export const isGiven = (text: string) => GIVEN.test(text)
export const isLaterStep = (text: string) => LATER_STEP.test(text)

export interface Owner {
  kind: 'story' | 'epic'
  id: string
  title: string
  /** Kiro cites the items of `Requirement 3` as `3.1`, `3.2`. */
  isCitedByNumber: boolean
}

const ID = String.raw`#?((?:[A-Z]{1,8}[-.]?)?\d+[A-Za-z]?(?:[.-]\d+[A-Za-z]?|\.[A-Za-z](?![\p{L}\d]))*)(?![A-Za-z\d])`
const OWNERS = [
  [
    'user',
    anyOf(
      'user stor(?:y|ies)',
      'historia de usuario',
      'história d[eo] usuário',
      '用户故事',
      '使用者故事',
      'ユーザーストーリー',
      '사용자 스토리',
    ),
  ],
  ['story', anyOf('story', 'hist[oó]ria', 'histoire', 'récit', '故事', 'ストーリー', '스토리', 'история')],
  ['epic', anyOf('epic', '[ée]pic[ao]', 'épique', 'épopée', '史诗', '史詩', 'エピック', '에픽', 'эпик')],
  [
    'requirement',
    anyOf(
      'requirement',
      'requisito',
      'requerimiento',
      'exigence',
      'anforderung',
      '要件',
      '需求',
      '요구 ?사항',
      'требование',
    ),
  ],
].map(([form, words]) => ({ form, pattern: new RegExp(`^${words}[ :：_-]{0,2}${ID}`, 'iu') }))

/** The story or epic that a heading introduces. */
export function readOwner(heading: string): Owner | undefined {
  const text = heading.slice(0, 300).replace(/^[^\p{L}]+/u, '')
  const titleAfter = (length: number) => text.slice(length).replace(/^[\s:：.\-–—]+/, '')
  for (const { form, pattern } of OWNERS) {
    const [whole, id] = pattern.exec(text) ?? []
    if (!whole || !id) continue
    return {
      kind: form === 'epic' ? 'epic' : 'story',
      id: form === 'user' && /^\d+[a-z]?$/.test(id) ? `US${id}` : id,
      title: titleAfter(whole.length),
      isCitedByNumber: form === 'requirement',
    }
  }
  const short = /^US[- ]?\d+(?:[.-]\d+)*\b/.exec(text)?.[0]
  return short
    ? { kind: 'story', id: short.replace(' ', '-'), title: titleAfter(short.length), isCitedByNumber: false }
    : undefined
}
