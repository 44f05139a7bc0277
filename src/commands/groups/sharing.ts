import type { CommandEntry } from '../command.ts'

export const sharingCommands: CommandEntry[] = [
  { name: 'export', summary: 'Write runs as one bundle file, or as Git commits', load: () => import('../export.ts') },
  { name: 'import', summary: 'Add the runs of a bundle', load: () => import('../import.ts') },
  {
    name: 'audit',
    summary: 'Check a bundle and derive its verdicts again, with nothing else',
    load: () => import('../audit.ts'),
  },
  { name: 'keygen', summary: 'Make a key pair for signing', load: () => import('../keygen.ts') },
  { name: 'attest', summary: 'Sign a run', load: () => import('../attest.ts') },
  { name: 'push', summary: 'Send runs to a shared store on S3 or in a folder', load: () => import('../push.ts') },
  { name: 'pull', summary: 'Get runs from a shared store', load: () => import('../pull.ts') },
  { name: 'repack', summary: 'Keep a first pull from a shared store short', load: () => import('../repack.ts') },
]
