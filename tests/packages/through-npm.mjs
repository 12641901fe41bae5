// A tool that depends on the npm client, on a machine with no other kit.

import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { fireEvents, listTools, registerTool, watchRegistry } from 'kit-client'

const changes = watchRegistry()
assert.doesNotMatch(JSON.stringify((await changes.next()).value), /"demo"/)
await registerTool(JSON.parse(readFileSync(process.argv[2], 'utf8')))
assert.deepEqual((await listTools()).map((tool) => tool.name), ['demo'])
assert.match(JSON.stringify((await changes.next()).value), /"name":"demo"/)
await changes.return()

const tick = { tool: 'clock', event: 'tick', attributes: {}, document: { count: 7 } }
assert.equal((await fireEvents([tick], { logPath: 'events.log' })).launched, 1)
