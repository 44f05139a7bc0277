import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { TeaError } from '../errors.ts'
import { generateKey } from '../store/attestation/keys.ts'
import { shortId } from '../store/link.ts'
import { storeCommand } from './store-command.ts'
import { cyan, oneLine } from './text.ts'

export default storeCommand({
  about: ['It writes an Ed25519 private key to FILE and its public key to FILE.pub, both as PEM. It replaces neither.'],
  options: {
    output: { short: 'o', value: 'file', help: 'Where the private key goes (required); keep it out of the repository' },
  },
  examples: ['keygen -o ../ci.key'],
  async run({ flags: { output }, cwd }) {
    if (!output) throw new TeaError('USAGE', '-o is missing.', { hint: 'For example: tea keygen -o ../ci.key' })
    const [privateKey, publicKey] = [resolve(cwd, output), resolve(cwd, `${output}.pub`)]
    const taken = [privateKey, publicKey].find(existsSync)
    if (taken) throw new TeaError('OUTPUT_EXISTS', `${taken} exists.`, { hint: 'Choose another name.' })
    const { privatePem, publicPem, keyId } = generateKey()
    mkdirSync(dirname(privateKey), { recursive: true })
    writeFileSync(privateKey, privatePem, { flag: 'wx', mode: 0o600, flush: true })
    writeFileSync(publicKey, publicPem, { flag: 'wx', flush: true })
    return {
      data: { privateKey, publicKey, keyId },
      text: () =>
        `Made key ${cyan(shortId(keyId))}\n  Keep secret, and sign with:  ${oneLine(output)}\n  Give to auditors:            ${oneLine(output)}.pub`,
    }
  },
})
