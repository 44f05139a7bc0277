import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import MarkdownIt from 'markdown-it'
import { loansProject } from './support/loans.ts'
import { env, executable, repositoryRoot, tea, tempFolder, writeFiles } from './support/project.ts'
import { tempApp } from './support/tavo.ts'

/** These need a model, a network, the Tavo.js framework or a person, so at most their options are checked. */
const NEEDS_MORE = /--agent (claude|codex|agy)\b|s3:\/\/|^tea (ui|doctor)\b|^tavo build\b/

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  'CHANGELOG.md',
  '.tea-store-format.md',
  ...fs
    .readdirSync(join(repositoryRoot, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
]
const tokensOf = (page) => new MarkdownIt().parse(fs.readFileSync(join(repositoryRoot, page), 'utf8'), {})

const bin = tempFolder()
for (const name of ['tea', 'tea-trace', 'tea-framework', 'tavo']) fs.symlinkSync(executable(name), join(bin, name))

function assertOptionsExist(line) {
  const [, ...words] = line.replace(/\s+#.*| -- .*/, '').split(/\s+/)
  const { stdout, status } = tea(bin, [words[0], '--help'])
  assert.equal(status, 0, line)
  for (const option of words.filter((word) => word.startsWith('--')))
    assert.ok(stdout.includes(option), `${option} in ${line}`)
}

for (const page of pages) {
  const fences = tokensOf(page).filter(({ type }) => type === 'fence')
  const examples = fences.filter(({ info }) => info === 'sh' || info === 'js')
  if (examples.length === 0) continue

  test(`the examples of ${page} run`, () => {
    const outer = tempFolder()
    const root = join(outer, 'project')
    fs.renameSync(
      page === 'docs/tavo.md' ? tempApp({ 'src/pages/account.tsx': 'export default () => <p />\n' }) : loansProject(),
      root,
    )
    fs.mkdirSync(join(outer, 'node_modules'))
    fs.symlinkSync(repositoryRoot, join(outer, 'node_modules/tea-store'))
    // A fence such as ```json plan.json is a file that the examples use.
    for (const { info, content } of fences.filter((fence) => fence.info.includes(' ')))
      writeFiles(root, { [info.split(' ')[1]]: content })

    for (const { info, content } of examples) {
      const lines = content.split('\n')
      if (info === 'sh')
        lines.filter((line) => NEEDS_MORE.test(line) && !line.startsWith('tavo ')).forEach(assertOptionsExist)
      const [program, ...args] =
        info === 'sh'
          ? ['bash', '--norc', '-exc', lines.filter((line) => !NEEDS_MORE.test(line)).join('\n')]
          : ['node', '--input-type=module', '-e', content]
      const { status, stdout, stderr } = spawnSync(program, args, {
        cwd: root,
        env: { ...env, PATH: `${bin}:${env.PATH}` },
        encoding: 'utf8',
      })
      assert.equal(status, 0, `${stderr}${stdout.slice(-1500)}`)
    }
  })
}

test('every link in the docs leads to a file and a heading', () => {
  const anchorsOf = (page) =>
    tokensOf(page).flatMap((token, index, all) =>
      token.type === 'heading_open'
        ? all[index + 1].content
            .toLowerCase()
            .replace(/[^\w -]/g, '')
            .replaceAll(' ', '-')
        : [],
    )
  const broken = pages.flatMap((page) =>
    tokensOf(page)
      .flatMap(({ children }) => children ?? [])
      .flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? [])
      .filter((target) => {
        const [path, anchor] = target.split('#')
        const file = path ? join(dirname(page), path) : page
        return (
          !/^https?:/.test(target) &&
          (!fs.existsSync(join(repositoryRoot, file)) || (anchor && !anchorsOf(file).includes(anchor)))
        )
      })
      .map((target) => `${page}: ${target}`),
  )
  assert.deepEqual(broken, [])
})
