import type { CommandEntry } from '../command.ts'

const delegate = () => import('./delegate.ts')

export const OWN_VERBS: CommandEntry[] = [
  { name: 'change', summary: 'Apply a change plan to all of its files or none', load: () => import('./change.ts') },
  { name: 'verify', summary: 'Check a receipt, some files or the whole app', load: () => import('./verify.ts') },
  { name: 'inspect', summary: 'Describe one thing, with its hash', load: () => import('./inspect.ts') },
  { name: 'agent-context', summary: 'Say what an agent needs for a task', load: () => import('./agent-context.ts') },
  { name: 'generate', summary: 'Write pages, components and stores', load: () => import('./generate.ts') },
  { name: 'routes', summary: 'List the routes', load: () => import('./routes.ts') },
  { name: 'inventory', summary: 'List the pages, components and stores', load: () => import('./inventory.ts') },
  { name: 'info', summary: "Show the app's settings", load: () => import('./info.ts') },
  { name: 'doctor', summary: 'Find mistakes, and fix those that are safe to', load: () => import('./doctor.ts') },
  { name: 'check', summary: 'Find mistakes, and run the typecheck script', load: () => import('./check.ts') },
]

export const FRAMEWORK_VERBS: CommandEntry[] = [
  { name: 'build', summary: 'Build the app, and record that as a run', load: () => import('./build.ts') },
  { name: 'preview', summary: 'Serve the built app', load: () => import('./preview.ts') },
  { name: 'dev', summary: 'Start the development server', load: delegate },
  { name: 'create', summary: 'Start a new app', load: delegate },
  { name: 'monitor', summary: 'Watch a running server', load: delegate },
]

export const VERBS = [...OWN_VERBS, ...FRAMEWORK_VERBS]
