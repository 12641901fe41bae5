// In an empty HOME: registers a tool, lists it, sees the change pushed and delivers an event.
//   first-use.mjs BIN           through the kitctl in BIN
//   first-use.mjs --npm SCRIPT  through a script that has only the npm packages

import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as pause } from 'node:timers/promises'

const isNpm = process.argv[2] === '--npm'
const home = mkdtempSync(join(tmpdir(), 'kit'))
const env = { HOME: home, USERPROFILE: home, PATH: join(home, 'nothing'), SystemRoot: process.env.SystemRoot }
const options = { env, cwd: home, encoding: 'utf8', timeout: 60_000 }
const bin = isNpm
  ? join(dirname(process.argv[3]), 'node_modules', `kit-client-${process.platform}-${process.arch}`, 'bin')
  : process.argv[2]
const kitctl = (...args) => JSON.parse(execFileSync(join(bin, 'kitctl'), ['--json', ...args], options)).data

const received = join(home, 'received.json')
const handler = join(home, 'handler.cjs')
writeFileSync(
  handler,
  `const fs = require('node:fs')
   fs.writeFileSync(process.argv[2] + '.tmp', fs.readFileSync(0))
   fs.renameSync(process.argv[2] + '.tmp', process.argv[2])`,
)
const manifest = join(home, 'demo.json')
writeFileSync(
  manifest,
  JSON.stringify({
    manifestVersion: 1,
    name: 'demo',
    version: '1.0.0',
    envelope: 1,
    bin: [process.execPath],
    capabilities: [],
    emits: [],
    subscribes: [{ tool: 'clock', events: ['tick'], command: [process.execPath, handler, received] }],
  }),
)

async function throughKitctl() {
  const watch = spawn(join(bin, 'kitctl'), ['--json', 'watch'], { ...options, stdio: ['ignore', 'pipe', 'inherit'] })
  const lines = createInterface({ input: watch.stdout })[Symbol.asyncIterator]()
  try {
    assert.doesNotMatch((await lines.next()).value, /"demo"/)
    kitctl('register', manifest)
    assert.deepEqual(kitctl('ls').tools.map((tool) => tool.name), ['demo'])
    assert.match((await lines.next()).value, /"name":"demo"/)
    kitctl('emit', 'clock', 'tick', '--data', '{"count":7}')
  } finally {
    if (watch.kill()) await once(watch, 'exit')
  }
}

try {
  if (isNpm) execFileSync(process.execPath, [process.argv[3], manifest], { ...options, stdio: 'inherit' })
  else await throughKitctl()
  for (let tries = 0; tries < 3000 && !existsSync(received); tries++) await pause(20)
  const { event, source, count } = JSON.parse(readFileSync(received, 'utf8'))
  assert.deepEqual({ event, source, count }, { event: 'tick', source: 'clock', count: 7 })
  assert.equal(kitctl('daemon', 'status').running, true)
} finally {
  kitctl('daemon', 'stop')
  rmSync(home, { recursive: true, maxRetries: 10 })
}
