import type { Comparison, Headline, ReplayResult, RunLine, RunPage } from '../model.ts'
import { sections } from './blocks.ts'
import { type Child, el, fill, later, link, set } from './dom.ts'
import { formatNumber, shortId } from './format.ts'
import { badge, bars, factList, inline, labels } from './inline.ts'
import { forPrint } from './print.ts'
import { isAvailable, isReport, load } from './source.ts'

/** The run on screen, so that its tabs share one read and one replay. */
let current: { id: string; page: RunPage; head: HTMLElement } | undefined

export function forgetRun(): void {
  current = undefined
}

export async function runView(id: string, tabId = ''): Promise<{ title: string; content: Child }> {
  if (current?.id !== id) {
    const page = await load('run', id)
    current = { id, page, head: verdictCard(page, 'h1') }
  }
  const { page, head } = current
  const tab = page.tabs.find((each) => each.id === tabId) ?? page.tabs[0]
  const tabs = page.tabs.map((each) =>
    set(
      link(
        `run/${id}/${each.id}`,
        each.title,
        each.count !== undefined && [' ', el('span.tally', formatNumber(each.count))],
      ),
      { 'aria-current': each === tab && 'page' },
    ),
  )
  const pair = `compare/${page.previous}/${id}`
  const compare = page.previous && isAvailable(pair) && link(pair, 'Compare with previous')
  const project = tab?.id === 'files' && isAvailable(`project/${id}`) && later(load('project', id).then(sections))
  return {
    title: page.title,
    content: [
      head,
      set(el('nav.tabs', tabs, el('span.gap'), compare), { 'aria-label': 'Parts of this run' }),
      sections(tab?.sections ?? []),
      project,
      tab?.id === 'result' &&
        forPrint(() => page.tabs.map((each) => each.count !== undefined && sections(each.sections))),
    ],
  }
}

export function compareView({ sides, sections: changes }: Comparison): Child {
  const cards = sides.map((side, index) =>
    el('div', el('h2', index === 0 ? 'Before' : 'After'), verdictCard(side, 'h3', factList(side.facts))),
  )
  return [el('h1', 'Two runs, side by side'), el('div.sides', cards), sections(changes)]
}

function verdictCard(run: Headline & { line: RunLine }, heading: 'h1' | 'h3', more?: Child): HTMLElement {
  const { line, title, reasons } = run
  const replay = set(el('div.replay'), { role: 'status' })
  const meta = [line.scope, inline({ run: line.id }), inline({ time: line.time })].map((each) => el('span', each))
  const card = el(
    `div.verdict.${line.verdict.tone}` as 'div',
    el('div.lead', badge(line.verdict), el('div', el(heading, title), el('div.meta', meta, labels(line)))),
    reasons.length > 0 &&
      el(
        'ul.reasons',
        reasons.map((reason) => el('li', inline(reason))),
      ),
    bars(run.bars),
    more,
    replay,
  )
  const source = line.labels.includes('imported') && ' It was imported, and nothing vouches for who made it.'
  const show = ({ match, isJudged, findings }: ReplayResult) => {
    if (match)
      return fill(
        replay,
        el('strong', isReport ? '✓ Replayed when this report was written.' : '✓ Replayed.'),
        isJudged ? ' The stored evidence gives this same result.' : ' What was kept is intact, and holds no verdict.',
        source,
      )
    // What was recorded stays in view, but must not look like a verdict that holds.
    card.className = 'verdict unproven'
    card.querySelector('.badge')?.replaceWith(badge({ badge: `${line.verdict.badge}, unverified`, tone: 'bad' }))
    const list = findings.map((finding) => el('li', finding))
    fill(replay, el('strong', 'Replay does not confirm this result.'), el('ul', list))
    card.prepend(replay)
  }
  if (isAvailable(`replay/${line.id}`)) {
    fill(replay, 'As recorded. Replaying it from the stored evidence…')
    load('replay', line.id).then(show, ({ message }) => show({ match: false, isJudged: false, findings: [message] }))
  } else fill(replay, 'As recorded, and not replayed for this report: ', el('code', `tea replay ${shortId(line.id)}`))
  return card
}
