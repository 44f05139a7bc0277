import type { Grammar } from './parser.ts'

/** Valid syntax that a grammar lacks, and what to put in its place. What a filler leaves over becomes spaces. */
const GAPS: Record<Grammar, [written: RegExp, filler: string][]> = {
  python: [
    // The default of a type parameter.
    [/=(?<=\b(?:type|class|def) \w{1,80}\[[^\]\n]{1,200}=)/g, ':'],
    [/^lazy import\b/gm, 'import'],
    [/^lazy from\b/gm, 'from'],
  ],
  go: [
    // The grammar takes only a type after `new(`. As a plain call, most types and all values parse.
    [/\bnew\(/g, 'nEw('],
    [/\[(?<=^func \([^)\n]{1,200}\) \w{1,200}\[)[^(\n]{1,200}\](?=\()/gm, ''],
  ],
  rust: [
    [/\bsafe (?=fn|static)/g, ''],
    [/\bstr!/g, 'stR!'],
    [/~|\$(?=\s)/g, ''],
    // An attribute on a field of a pattern.
    [/#\[cfg\([^\]\n]{1,200}\](?=\s+(?:ref |mut )*\w+\s*[,:}])/g, ''],
  ],
  java: [
    [/^import module\b/gm, 'import'],
    [/\b(?:super|this)\(/g, 'sup('],
    // The qualifier of a record pattern, further patterns of one `case`, and `final` in one.
    [/(?<=\b(?:instanceof|case) )(?:\w+\.)+(?=\w+\()/g, ''],
    [/(?<= _), [\w.]+ _(?=, | ->| when )/g, ''],
    [/(?<=\bcase )final /g, ''],
    [/@\w+ ?(?=\.\.\.)/g, ''],
  ],
  'c-sharp': [
    [/\[\](?<=(?:[=(,:?[]|=>|\breturn)\s{0,80}\[\])(?=\s*[;,):}\]])/g, '_'],
    [/\bparams (?=\w)/g, ''],
    // Assignment through a null-conditional access.
    [/\?(?=[.[][^\s;=(]{1,200} (?:[-+*/|&]|\?\?)?= )/g, ''],
    [/\bextension(?:<[^>\n]{1,80}>)?\([^)\n]{1,200}\)(?=\s*\{)/g, 'class E'],
    [/\ballows ref struct\b/g, 'struct'],
    [/(?<=\boperator ?[-+*/%&|^])=/g, ''],
    [/(?<=[(,] ?)(?:out|ref|in) (?=\w+(?:, ?(?:\w+ )?\w+){0,9}\) =>)/g, ''],
    [/^#:.*/gm, ''],
  ],
  php: [
    [/\b(?:public|protected|private)\(set\)/g, 'public'],
    [/\bfinal (?=public|protected|readonly)/g, ''],
    [/(?<=\b(?:public|protected) )public\b/g, ''],
    [/\bclone\(/g, 'klone('],
    [/\(void\)/g, ''],
  ],
}

/** The text with such syntax replaced. Every offset stays as it was, so the tree still describes the original. */
export function withinGrammar(grammar: Grammar, text: string): string {
  return GAPS[grammar].reduce(
    (patched, [written, filler]) => patched.replace(written, (found) => filler.padEnd(found.length)),
    text,
  )
}
