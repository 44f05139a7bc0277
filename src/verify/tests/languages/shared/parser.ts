import { createRequire } from 'node:module'
import { Language, Parser, type Tree } from 'web-tree-sitter'
import type { ParseProblem, SourceComment } from '../../model.ts'
import { SourceText } from '../../source-text.ts'
import { withinGrammar } from './gaps.ts'
import { SyntaxNode } from './syntax.ts'

export type Grammar = 'python' | 'go' | 'rust' | 'java' | 'c-sharp' | 'php'

export interface Syntax {
  root: SyntaxNode
  comments: SourceComment[]
  problems: ParseProblem[]
}

interface LoadedGrammar {
  parser: Parser
  language: Language
  /** By type id, or null for punctuation and keywords. Filled as they are met. */
  kinds: (Kind | null)[]
}

interface Kind {
  type: string
  isComment: boolean
  /** A single word or number, so there is no need to ask for its children. */
  isToken: boolean
}

const COMMENT = /comment$|^preproc_(end)?region$/
const TOKEN =
  /^((field_|type_|package_)?identifier|name|integer|(int|integer|decimal_integer)_literal|string_(start|end)|interpreted_string_literal_content)$/

let runtime: Promise<void> | undefined
const grammars = new Map<Grammar, Promise<LoadedGrammar>>()

/** Each question to a tree-sitter node crosses into WebAssembly, so the tree is copied out in one pass and freed. */
export async function parseSyntax(grammar: Grammar, text: string): Promise<Syntax> {
  if (!grammars.has(grammar)) grammars.set(grammar, load(grammar))
  const loaded = await (grammars.get(grammar) as Promise<LoadedGrammar>)
  // Some grammars need a line end after the last declaration, where the compilers do not.
  let tree = loaded.parser.parse(`${text}\n`) as Tree
  const patched = tree.rootNode.hasError ? withinGrammar(grammar, text) : text
  if (patched !== text) {
    tree.delete()
    tree = loaded.parser.parse(`${patched}\n`) as Tree
  }
  try {
    const source = new SourceText(text)
    return { ...copy(tree, loaded, source), problems: firstProblem(tree, source) }
  } finally {
    tree.delete()
  }
}

async function load(grammar: Grammar): Promise<LoadedGrammar> {
  runtime ??= Parser.init()
  await runtime
  const file = createRequire(import.meta.url).resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`)
  const language = await Language.load(file)
  return { parser: new Parser().setLanguage(language), language, kinds: [] }
}

function copy(tree: Tree, { language, kinds }: LoadedGrammar, source: SourceText): Omit<Syntax, 'problems'> {
  const root = new SyntaxNode('file', null, 0, source.text.length, undefined, source)
  const comments: SourceComment[] = []
  const cursor = tree.walk()
  let parent: SyntaxNode | undefined = cursor.gotoFirstChild() ? root : undefined
  while (parent) {
    const id = cursor.nodeTypeId
    if (kinds[id] === undefined) kinds[id] = cursor.nodeIsNamed ? kindOf(cursor.nodeType) : null
    const kind = kinds[id]
    if (kind) {
      const field = language.fields[cursor.currentFieldId] ?? null
      const node: SyntaxNode = new SyntaxNode(kind.type, field, cursor.startIndex, cursor.endIndex, parent, source)
      if (kind.isComment) comments.push({ text: node.text.trimEnd(), line: node.line, endLine: lastLineOf(node) })
      else {
        parent.adopt(node)
        if (!kind.isToken && cursor.gotoFirstChild()) {
          parent = node
          continue
        }
      }
    }
    while (parent && !cursor.gotoNextSibling()) {
      cursor.gotoParent()
      parent = parent.parent
    }
  }
  cursor.delete()
  return { root, comments }
}

function kindOf(type: string): Kind {
  return { type, isComment: COMMENT.test(type), isToken: TOKEN.test(type) }
}

function lastLineOf(node: SyntaxNode): number {
  return node.source.lineAt(node.start + node.text.trimEnd().length - 1)
}

/** Later errors mostly follow from the first. */
function firstProblem(tree: Tree, source: SourceText): ParseProblem[] {
  let node = tree.rootNode
  if (!node.hasError) return []
  for (let inner: typeof node | undefined = node; inner; inner = node.children.find((child) => child.hasError)) {
    node = inner
  }
  const near = source.text.slice(node.startIndex, node.startIndex + 30).split('\n')[0]
  const message = node.isMissing ? `Expected ${JSON.stringify(node.type)}` : `Syntax error near ${JSON.stringify(near)}`
  return [{ line: source.lineAt(Math.min(node.startIndex, source.text.trimEnd().length)), message }]
}
