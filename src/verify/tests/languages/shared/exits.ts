import type { SyntaxNode } from './syntax.ts'

const ABOUT_THE_MACHINE = /\benv\b|getenv|environ|GOOS|platform|\bShort\(|skip|OperatingSystem|PHP_OS|_loaded|cfg!/i
const CHOICE = /^(if_(statement|expression)|let_declaration|match_expression|catch_clause|except_clause)$/
const LOOP = /^((enhanced_)?for(each)?|while|loop|do|select)_(statement|expression)$/
const HOLDER = /^(block|statement_list|compound_statement|expression_statement)$/
const ONLY_TALKS =
  /^(pass$|\.\.\.$|;$|return\b|echo\b|[$\w.>-]{0,80}?(print(ln|f|StackTrace)?|log(ger|ging)?|WriteLine|warn)(f|!|(\.|->)\w+!?)?\()/i

/**
 * Whether a `return` that comes before any assertion gives up, which is a skip that reports a pass. One in a loop ends
 * a wait, and one that follows other work may follow a helper's assertion.
 */
export function bowsOut(exit: SyntaxNode): boolean {
  const branch = exit.closest(({ type }) => CHOICE.test(type))
  if (!branch) return false
  if (exit.end - branch.start < 400 && ABOUT_THE_MACHINE.test(branch.text.slice(0, exit.end - branch.start)))
    return true
  if (/\b(assert|require)\w*[.(]/i.test(branch.textOf('condition'))) return false
  const holder = exit.closest(({ type }) => type !== 'expression_statement') as SyntaxNode
  return !exit.closest(({ type }) => LOOP.test(type)) && (!HOLDER.test(holder.type) || onlyTalks(holder))
}

function onlyTalks(node: SyntaxNode): boolean {
  return HOLDER.test(node.type) ? node.children.every(onlyTalks) : ONLY_TALKS.test(node.text)
}
