import { isUtf8 } from 'node:buffer'
import { asBuffer } from './link.ts'

// File names are bytes. In memory they are strings, and a name that is not UTF-8 keeps each high byte as a lone
// surrogate (U+DC80 to U+DCFF), so that it reaches the disk and the tree unchanged.
const ESCAPE_BASE = 0xdc00

export function nameFromBytes(bytes: Uint8Array): string {
  if (isUtf8(bytes)) return asBuffer(bytes).toString()
  return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : ESCAPE_BASE + byte)).join('')
}

export function nameToBytes(name: string): Buffer {
  if (name.isWellFormed()) return Buffer.from(name)
  const parts = Array.from(name, (char) => Buffer.from(char.isWellFormed() ? char : Buffer.of(char.charCodeAt(0))))
  return Buffer.concat(parts)
}

/** Reads a list of paths that each end in a NUL byte. */
export function pathsFromBytes(bytes: Buffer): string[] {
  if (isUtf8(bytes)) return bytes.toString().split('\0').slice(0, -1)
  const decodePart = (part: string) => nameFromBytes(Buffer.from(part, 'latin1'))
  const paths = bytes.toString('latin1').split('\0').slice(0, -1)
  return paths.map((path) => path.split('/').map(decodePart).join('/'))
}

/** Joins project-relative paths, where the root is the empty string. */
export function childPath(folder: string, name: string): string {
  return folder === '' ? name : `${folder}/${name}`
}

/** Whether `path` is `folder` or lies inside it. Both are project-relative. */
export function isWithin(path: string, folder: string): boolean {
  return folder === '' || path === folder || path.startsWith(`${folder}/`)
}
