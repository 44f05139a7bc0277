import { readAddress } from './address.ts'
import { button, type Child, el, fill, link, set } from './dom.ts'
import { historyView } from './history.ts'
import { prepareForPrint } from './print.ts'
import { compareView, forgetRun, runView } from './run.ts'
import { homeRoute, isReport, load } from './source.ts'

const main = set(el('main'), { tabindex: -1 })
const project = el('span.project')
let visits = 0

async function viewOf(route: string): Promise<{ title: string; content: Child }> {
  const [, kind, first = '', second = ''] = /^(run|compare)\/([0-9a-f]{64})(?:\/(\w+))?$/.exec(route) ?? []
  if (kind === 'run') return runView(first, second)
  forgetRun()
  if (kind === 'compare') return { title: 'Two runs', content: compareView(await load('compare', first, second)) }
  if (route === 'history') return { title: 'History', content: historyView(await load('history')) }
  throw new Error('There is no such page.')
}

async function visit(): Promise<void> {
  const visit = ++visits
  main.ariaBusy = 'true'
  const { title, content } = await viewOf(readAddress().route || homeRoute()).catch((error: Error) => ({
    title: 'Not shown',
    content: set(el('p.alert', error.message), { role: 'alert' }),
  }))
  if (visit !== visits) return
  const wasOnTab = document.activeElement?.closest('.tabs')
  document.querySelector('dialog')?.close()
  document.title = `${title} · tea`
  fill(main, content)
  if (!main.isConnected) document.body.prepend(...frame)
  main.ariaBusy = 'false'
  const tab = wasOnTab && main.querySelector<HTMLElement>('.tabs [aria-current]')
  if (visit > 1) (tab || main).focus({ preventScroll: true })
  if (visit > 1 && !tab) scrollTo(0, 0)
  main.querySelector('.criteria > details[open]')?.scrollIntoView({ block: 'nearest' })
}

function onKey(event: KeyboardEvent): void {
  const { key, target } = event
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof Element)) return
  const scope = document.querySelector('dialog') ?? main
  const isTyping = target.matches('input[type=search], select')
  const rows = [...scope.querySelectorAll('summary')]
  const isOnRow = target.matches('summary')
  let next: HTMLElement | null | undefined
  if (isTyping) {
    if (key === 'ArrowDown' && target.matches('input')) next = target.closest('.panel')?.querySelector('summary')
  } else if (key === '/') next = scope.querySelector<HTMLElement>('input[type=search]')
  else {
    const at = rows.indexOf(target.closest('details')?.firstElementChild as HTMLElement)
    if (key === 'j' || (isOnRow && key === 'ArrowDown')) next = rows[at + 1]
    if (key === 'k' || (isOnRow && key === 'ArrowUp')) next = rows[at - 1]
  }
  if (!next) return
  event.preventDefault()
  next.focus()
}

function switchTheme(): void {
  const { dataset } = document.documentElement
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches
  dataset.theme = isDark ? 'light' : 'dark'
}

const theme = set(button('◐', switchTheme), { 'aria-label': 'Switch between light and dark', title: 'Light or dark' })
const links = el('nav', isReport && link('', 'Report'), link('history', 'History'), theme)
const keys = [el('kbd', '/'), ' search  ', el('kbd', 'j'), ' ', el('kbd', 'k'), ' move  ', el('kbd', 'Enter'), ' open']
const frame = [el('header.top', el('strong', 'tea'), project, el('span.gap'), links), main, el('footer', keys)]
// A report has its data at hand, so it is drawn once, whole. A server may take a while to answer.
if (!isReport) document.body.prepend(...frame)
addEventListener('hashchange', visit)
addEventListener('keydown', onKey)
addEventListener('beforeprint', () => prepareForPrint(main))
load('title').then(
  (title) => fill(project, title),
  () => {},
)
void visit()
