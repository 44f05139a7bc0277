import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { readText, repositoryRoot, tempFolder, writeFiles } from './support/project.ts'

function tsc(cwd, ...args) {
  const program = join(repositoryRoot, 'node_modules/typescript/bin/tsc')
  const { status, stdout, stderr } = spawnSync(process.execPath, [program, ...args], { cwd, encoding: 'utf8' })
  assert.equal(status, 0, stdout + stderr)
}

test('the manual’s programs compile under strict, with only what installing the package brings', () => {
  const manifest = readText(repositoryRoot, 'package.json')
  const root = tempFolder({ 'package.json': '{"type":"module"}', 'node_modules/tea-store/package.json': manifest })
  for (const name of ['@types/node', ...Object.keys(JSON.parse(manifest).dependencies)]) {
    fs.mkdirSync(join(root, 'node_modules', name, '..'), { recursive: true })
    fs.symlinkSync(join(repositoryRoot, 'node_modules', name), join(root, 'node_modules', name))
  }
  const emit = ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--noCheck']
  tsc(repositoryRoot, '-p', 'tsconfig.json', ...emit, '--outDir', join(root, 'node_modules/tea-store/dist/types'))

  const programs = fs
    .readdirSync(join(repositoryRoot, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .flatMap((page) =>
      Array.from(readText(repositoryRoot, `docs/${page}`).matchAll(/^```[jt]s\n(.*?)^```/gms), ([, code]) => code),
    )
    .filter((code) => code.includes("from 'tea-store'"))
  assert.notEqual(programs.length, 0)
  const files = Object.fromEntries(programs.map((code, index) => [`example-${index}.ts`, code]))
  writeFiles(root, files)
  tsc(
    root,
    '--strict',
    '--noEmit',
    '--module',
    'nodenext',
    '--target',
    'es2022',
    '--types',
    'node',
    ...Object.keys(files),
  )
})
