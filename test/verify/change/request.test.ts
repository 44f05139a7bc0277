import assert from 'node:assert/strict'
import { test } from 'node:test'
import { formatJson } from '../../../src/parse.ts'
import { encodeChangeRequest } from '../../../src/verify/change/request.ts'
import { create, plan, replace } from '../../support/tavo.ts'

test('a request that is written in pieces has the bytes of any other JSON file', () => {
  const operations = [
    create('[].md', '[]\n"é😀"\n'),
    replace('a', 'old', [1, 1, 1, 4], ''),
    { kind: 'generate', spec: [] },
  ]
  for (const count of [1, 3]) {
    const request = {
      plan: plan(...operations.slice(0, count)),
      targets: [{ operation: 'op1', file: '[]', path: '[]' }],
    }
    assert.equal(Buffer.concat([...encodeChangeRequest(request)]).toString(), formatJson(request))
  }
})
