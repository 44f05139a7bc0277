// A CommonJS package has no named exports when the bundle loads it with `import()`, so this module is loaded instead.
import { SaxesParser } from 'saxes'
import type { XmlElement } from './settings.ts'

export function readXml(text: string): XmlElement | undefined {
  const document: XmlElement = { name: '', attributes: {}, text: '', children: [] }
  const open = [document]
  const parser = new SaxesParser()
  const addText = (part: string) => {
    ;(open.at(-1) as XmlElement).text += part.trim()
  }
  parser.on('opentag', ({ name, attributes }) => {
    const element = { name, attributes, text: '', children: [] }
    open.at(-1)?.children.push(element)
    open.push(element)
  })
  parser.on('text', addText)
  parser.on('cdata', addText)
  parser.on('closetag', () => open.pop())
  parser.write(text.trimStart()).close()
  return document.children[0]
}
