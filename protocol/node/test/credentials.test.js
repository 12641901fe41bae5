import assert from 'node:assert/strict'
import { statSync } from 'node:fs'
import { NOTIFY_TITLE_LIMIT, notify, notifyCommand, platformContext } from '@kikedealba/kit'
import {
  CredentialError,
  credentialStore,
  credentialsFile,
  fileStore,
  resolveSecret,
} from '@kikedealba/kit/credentials'
import { test } from './world.js'

test('a store sets, gets and deletes, in the file that the library uses', async (world) => {
  const store = await credentialStore()
  const address = ['atl', 'https://site.example|ana@example.com']
  assert.deepEqual([store.backend, await store.get(...address)], ['file', null])
  await store.set(...address, 'señal\n2')
  assert.equal(await store.get(...address), 'señal\n2')
  assert.deepEqual(JSON.parse(world.read(credentialsFile())), { [address.join('\0')]: 'señal\n2' })
  assert.equal(statSync(credentialsFile()).mode & 0o777, 0o600)
  assert.deepEqual([await store.delete(...address), await store.delete(...address)], [true, false])
})

test('resolveSecret asks the variable, then the store of its ctx or the one given', async (world) => {
  const ctx = platformContext({
    env: world.env({ HOME: world.path('other'), EMPTY: '', SET: 'env' }),
  })
  await (await credentialStore(ctx)).set('s', 'a', 'stored')
  const store = fileStore('own.json')
  await store.set('s', 'a', 'own')
  assert.match(world.read('own.json'), /own/)
  const options = [{ envVar: 'SET', ctx }, { envVar: 'EMPTY', ctx }, { store }, undefined]
  const secrets = await Promise.all(options.map((option) => resolveSecret('s', 'a', option)))
  assert.deepEqual(secrets, ['env', 'stored', 'own', null])
})

test('a corrupt file is a CredentialError, and is left alone', async (world) => {
  world.write(credentialsFile(), '{"s\\u0000a": "hunter2"')
  const error = await (await credentialStore()).set('s', 'b', 'hunter3').catch((error) => error)
  assert(error instanceof CredentialError)
  assert.equal(error.code, 'CREDENTIAL_STORE_FAILED')
  assert.doesNotMatch(error.stack, /hunter/)
  assert.equal(world.read(credentialsFile()), '{"s\\u0000a": "hunter2"')
})

test('notify says whether the system took it, and never throws', async (world) => {
  assert.equal(await notify('title', 'body'), false)
  assert.equal(
    await notify('title', 'body', { ctx: platformContext({ platform: 'win32' }) }),
    false,
  )
  world.shell('bin/notify-send', `printf '%s\\n' "$@" > '${world.path('shown')}'`)
  assert.equal(await notify('-title', 'a < b'), true)
  assert.deepEqual(world.lines('shown').slice(-2), ['-title', 'a &lt; b'])
})

test('notifyCommand gives any platform its command, clipped', () => {
  const on = (platform) => notifyCommand('t'.repeat(999), 'body', platformContext({ platform }))
  assert.match(on('linux').command, /notify-send/)
  assert.match(on('win32').command, /powershell/i)
  const { command, args } = on('darwin')
  assert.match(command, /osascript/)
  assert.equal([...args.find((arg) => arg.startsWith('ttt'))].length, NOTIFY_TITLE_LIMIT)
})
