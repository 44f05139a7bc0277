import { readText } from '../criteria/document.ts'
import { readLines } from '../criteria/lines.ts'
import { splitFrontmatter } from '../criteria/markdown.ts'

const FIELDS = {
  covers: /^(covers?|gaps? covered( by this waiver)?|criteri(on|a))$/i,
  priority: /^priority( of the gap)?$/i,
  decision: /^original decision/i,
  reason: /^(waiver )?reason$/i,
  justification: /^business justification$/i,
  failure: /^reason for failure$/i,
  approver: /^((waiver )?approver|approved by)$/i,
  approvalDate: /^approval date$/i,
  expiry: /^(waiver )?(expiry|expires|expiration)( date)?$/i,
  monitoring: /^monitoring( plan)?$/i,
  remediation: /^remediation( plan)?$/i,
  fixTarget: /^fix target$/i,
  dueDate: /^(remediation )?due date$/i,
  owner: /^owner$/i,
  verification: /^verification$/i,
} as const
type Field = keyof typeof FIELDS

/** A waiver as written. */
export interface FiledWaiver {
  id: string
  title: string
  fields: Partial<Record<Field, string>>
}

/** Reads one waiver from each heading like `## W-1: title`. */
export function readWaivers(bytes: Uint8Array, file: string): FiledWaiver[] {
  const waivers: FiledWaiver[] = []
  let open: { waiver: FiledWaiver; level: number } | undefined
  let field: Field | undefined
  for (const line of readLines(splitFrontmatter(readText(bytes, file)).body, file)) {
    if (line.kind === 'code' || line.kind === 'rule') continue
    const { text, bold } = line.kind === 'row' ? { text: line.cells().row.join(': '), bold: '' } : line.plain()
    if (line.kind === 'heading' && (!open || line.level <= open.level)) {
      const [, id, title = ''] =
        /^(?:Waiver )?(\S*?\d[^\s:]*|[A-Z]+[-_][\w-]+)(?: ?:| [-–—] |$) ?(.*)$/.exec(text) ?? []
      open = id && line.level > 1 ? { waiver: { id, title, fields: {} }, level: line.level } : undefined
      if (open) waivers.push(open.waiver)
      field = undefined
      continue
    }
    if (!open) continue
    const [, label = text, value = ''] = /^([^:]{1,50}): ?(.*)$/.exec(text) ?? []
    const named = (Object.keys(FIELDS) as Field[]).find((name) => FIELDS[name].test(label.trim()))
    const { fields } = open.waiver
    if (named) field = named
    else if (line.kind === 'heading' || (bold !== '' && line.depth === 0 && label !== text)) field = undefined
    if (field) fields[field] = `${fields[field] ?? ''}\n${named ? value : text}`.trim()
  }
  return waivers
}
