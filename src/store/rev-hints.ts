import { closestOf } from '../suggest.ts'
import { shortId } from './link.ts'
import { readRun } from './manifest.ts'
import type { Project } from './project.ts'
import { shownRef, storedRef } from './ref-names.ts'
import { findEntry } from './tree.ts'

/** The next step for a name that is no REV. Most such names are a typo, part of a ref, a file, or a habit from Git. */
export function hintForRev(project: Project, name: string): string {
  if (name.includes(':')) return 'This command takes a run alone. `tea cat` and `tea ls` take REV:PATH.'
  if (name.includes('..') && !name.includes('../')) return 'Name one run. Only `tea diff` takes A..B.'
  if (/^[0-9a-f]{1,3}$/i.test(name)) return 'Give at least four digits of an id. `tea log` lists the runs.'
  const guess = fromGit(name) ?? asFile(project, name) ?? nearestName(project, name)
  return guess ? `Did you mean ${guess}?` : '`tea log` lists the runs, and `tea tag` the tags.'
}

function fromGit(name: string): string | undefined {
  const [, base = '', carets = ''] = /^(.*?)(\^*)$/s.exec(name) ?? []
  const rev = (/^(head|@|last)$/i.test(base) ? 'latest' : base) + (carets && `~${carets.length}`)
  return base !== '' && rev !== name ? rev : undefined
}

function asFile({ store: { state }, scopes }: Project, name: string): string | undefined {
  const latest = state.refs.get(storedRef(scopes, 'latest'))
  const path = name.replace(/^(\.\/|input\/)/, '')
  const entry = latest && path !== '' && findEntry(state.objects, readRun(state.objects, latest.hash).input, path)
  return entry ? `latest:input/${path}` : undefined
}

function nearestName({ store: { state }, scopes }: Project, name: string): string | undefined {
  const names = ['tags/', 'runs/', 'published/'].flatMap((prefix) =>
    Array.from(state.refs.entries(storedRef(scopes, prefix)), ([stored]) => shownRef(stored).replace(/^tags\//, '')),
  )
  const ids = Array.from(state.runIds(name.slice(0, 2)), shortId)
  return (
    names.find((each) => each.endsWith(`/${name}`)) ??
    names.find((each) => name !== '' && `/${each}.`.includes(`/${name}.`)) ??
    closestOf(name, ['latest', ...names, ...ids])
  )
}
