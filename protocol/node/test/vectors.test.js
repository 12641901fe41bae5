// The daemon's own tests hold the Rust to the same file.

import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import * as kit from '@kikedealba/kit'

const vectors = JSON.parse(readFileSync(new URL('vectors.json', import.meta.url), 'utf8'))

for (const [name, cases] of Object.entries(vectors)) {
  test(`${name} answers as the Rust does`, () => {
    for (const row of cases) {
      assert.deepEqual(Reflect.get(kit, name)(...row.slice(0, -1)), row.at(-1), JSON.stringify(row))
    }
  })
}

test('a minimum that is no version is an error, and none is always met', () => {
  assert.throws(() => kit.satisfiesMinimum('1.0.0', '>=2'), { code: 'INVALID_PARAMS' })
  assert.equal(kit.satisfiesMinimum('1.0.0', undefined), true)
})

test('envelopes have their keys in order, and only those that are given', () => {
  const head = ['schemaVersion', 'ok', 'command', 'generatedAt']
  const error = { code: 'NOT_FOUND', message: 'gone', status: 404 }
  const keys = (envelope) => Object.keys(envelope).filter(() => kit.isEnvelope(envelope))
  assert.deepEqual(keys(kit.successEnvelope(3, 'ls', null)), [...head, 'data'])
  assert.deepEqual(keys(kit.successEnvelope(3, 'ls', [], { page: 1 })), [...head, 'meta', 'data'])
  assert.deepEqual(keys(kit.errorEnvelope(3, 'ls', error)), [...head, 'error'])
  assert.deepEqual(keys(kit.errorEnvelope(3, 'ls', error, 0, {})), [
    ...head,
    'meta',
    'data',
    'error',
  ])
  assert.match(kit.successEnvelope(3, 'ls', 1).generatedAt, /^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z$/)
})
