import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto'
import { TeaError } from '../../errors.ts'
import { decodeText } from '../../parse.ts'
import { sha256 } from '../link.ts'

/** A new Ed25519 key, in the PEM forms that OpenSSL reads. */
export function generateKey(): { privatePem: string; publicPem: string; keyId: string } {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519')
  return {
    privatePem: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
    publicPem: publicKey.export({ type: 'spki', format: 'pem' }).toString(),
    keyId: keyIdOf(publicKey),
  }
}

export function parseKey(kind: 'private' | 'public', bytes: Uint8Array, file: string): KeyObject {
  const pem = decodeText(bytes, file)
  let cause: unknown
  try {
    // With no passphrase at all, OpenSSL would ask for one on the terminal.
    const key =
      kind === 'private'
        ? createPrivateKey({ key: pem, passphrase: '' })
        : createPublicKey(pem.includes('ENCRYPTED') ? '' : pem)
    if (key.asymmetricKeyType === 'ed25519') return key
  } catch (error) {
    cause = error
  }
  throw new TeaError('INVALID_KEY', `${file} is not an unencrypted Ed25519 ${kind} key in PEM form.`, {
    hint: 'Make a pair with `tea keygen -o FILE`. Sign with FILE, and trust FILE.pub.',
    file,
    cause,
  })
}

/** A key's public half as SubjectPublicKeyInfo. */
export function publicBytesOf(key: KeyObject): Buffer {
  return (key.type === 'private' ? createPublicKey(key) : key).export({ type: 'spki', format: 'der' })
}

export function keyIdOf(key: KeyObject): string {
  return sha256(publicBytesOf(key))
}
