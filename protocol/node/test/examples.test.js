// The uses that the Node library's manual teaches, each through the import that it gives.

import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { agents, findTool, invokeTool, requireTool } from '@kikedealba/kit'
import { assertConformance } from '@kikedealba/kit/conformance'
import { built, claudeAnswer, fakeClaude, sampleIntegration, test } from './world.js'

test('find a tool by capability and invoke it, then require another', async (world) => {
  const capability = 'wiki.page.write'
  assert.equal(await findTool('wiki', { capability }), null)
  world.put('wiki', { capabilities: [capability] })
  const { envelope } = await invokeTool(await findTool('wiki', { capability }), [
    'echo',
    '--md',
    'page.md',
  ])
  assert.deepEqual(envelope.data.args, ['--md', 'page.md', '--json'])

  const need = () => requireTool('minutes', 'npm install -g minutes', { minVersion: '1.0.0' })
  await assert.rejects(need(), { code: 'MINUTES_MISSING', hint: 'npm install -g minutes' })
  world.put('minutes')
  assert.equal((await need()).manifest.name, 'minutes')
})

test('pick an agent, falling back, and run a prompt on it', async (world) => {
  const bin = fakeClaude(world, claudeAnswer('an answer'))
  const picked = await agents.pickHeadlessAgent('antigravity')
  assert.deepEqual(picked, { agent: 'claude', bin, fallback: true })
  const run = {
    agent: picked.agent,
    bin: picked.bin,
    prompt: 'why?',
    cwd: world.root,
    access: 'read',
  }
  const { text, sessionId } = await agents.runHeadless(run)
  assert.deepEqual([text, sessionId, world.read('home/prompt')], ['an answer', 'session-1', 'why?'])
})

test('move to a Claude Code plugin, and install into the other agents', async (world) => {
  world.shell('bin/claude', `echo "$@" >> '${world.path('log')}'; echo '[]'`)
  const integration = sampleIntegration(world)
  await agents.installIntegration(integration, { agents: ['claude'] })
  assert(existsSync('home/.claude/skills/notes'))

  await agents.installClaudePlugin({
    marketplace: 'owner/notes',
    marketplaceName: 'notes',
    plugin: 'notes',
  })
  await agents.removeLegacyClaude(integration)
  const others = ['opencode', 'codex', 'gemini']
  const steps = await agents.installIntegration(integration, { agents: others })

  assert.match(world.read('log'), /marketplace add owner\/notes.*plugin install notes@notes/s)
  assert(!existsSync('home/.claude/skills/notes'))
  const installed = steps.filter(({ state }) => state === 'installed').map(({ agent }) => agent)
  assert.deepEqual([...new Set(installed)], others)
})

test("check a script's conformance by a path relative to the project", async (world) => {
  const standIn = JSON.stringify(built('stand-in-tool'))
  world.write(
    'src/bin/wiki.cjs',
    `const args = ['wiki', ...process.argv.slice(2)]
     process.exit(require('child_process').spawnSync(${standIn}, args, { stdio: 'inherit' }).status)`,
  )
  const bin = [process.execPath, 'src/bin/wiki.cjs']
  await assertConformance(bin, world.manifest('wiki'))
  await assert.rejects(assertConformance(bin, world.manifest('other')), { code: 'NOT_CONFORMANT' })
})
