import assert from 'node:assert/strict'
import fs from 'node:fs'
import * as agents from '@kikedealba/kit/agents'
import { platformContext } from '@kikedealba/kit/platform'
import { sampleIntegration, test } from './world.js'

const { installIntegration, uninstallIntegration } = agents
const locate = async () => null
const states = (steps) => new Set(steps.map(({ state }) => state))
const stateOf = (steps, agent, item) =>
  steps.find((step) => step.agent === agent && step.item === item)?.state

test('a whole integration goes into the homes of its ctx, and comes out again', async (world) => {
  const folders = {
    CLAUDE_CONFIG_DIR: 'c',
    CODEX_HOME: 'x',
    GEMINI_CLI_HOME: 'g',
    KIT_AGENTS_HOME: 'a',
  }
  const env = world.env(
    Object.fromEntries(Object.entries(folders).map(([name, dir]) => [name, world.path(dir)])),
  )
  const ctx = platformContext({ env })
  const options = {
    agents: 'all',
    ctx,
    homes: { opencode: world.path('o') },
    claudeCompat: 'auto',
    locate,
  }
  const integration = sampleIntegration(world)

  const { changes } = await agents.planIntegration(integration, options)
  assert(changes.some(({ path }) => path === world.path('x/config.toml')))
  const misspelt = installIntegration(integration, { ...options, dryrun: true })
  await assert.rejects(misspelt, { hint: 'did you mean dryRun?' })
  assert(!fs.existsSync('x'))

  const steps = await installIntegration(integration, options)
  assert(!states(steps).has('failed'), JSON.stringify(steps))
  for (const [agent, item] of [
    ['codex', 'mcp notes'],
    ['gemini', 'extension'],
    ['claude', 'skill notes'],
  ]) {
    assert.equal(stateOf(steps, agent, item), 'installed', item)
  }
  const files = [
    'c/skills/notes/SKILL.md',
    'a/skills/notes/SKILL.md',
    'o/plugins/notes.js',
    'x/hooks.json',
    'g/.gemini/extensions/notes',
  ]
  assert.deepEqual(files.filter(fs.existsSync), files)
  assert(!fs.existsSync('home/.claude'))
  assert(!states(await installIntegration(integration, options)).has('installed'))
  assert.deepEqual(
    (await agents.integrationStatus(undefined, ctx)).map(({ tool }) => tool),
    ['notes'],
  )

  assert(states(await uninstallIntegration(integration, options)).has('removed'))
  assert.deepEqual(files.filter(fs.existsSync), [])
})

test('partial calls add up, and the name is enough to undo them', async (world) => {
  const { tool, version, mcp, codex } = sampleIntegration(world)
  const options = { agents: ['codex'], locate }
  await installIntegration({ tool, version, mcp }, { ...options, skipMcp: true })
  assert.equal(world.read('home/.codex/config.toml'), '')
  for (const part of [{ mcp }, { codex }])
    await installIntegration({ tool, version, ...part }, options)
  const configured = () =>
    ['config.toml', 'hooks.json'].map((file) => world.read(`home/.codex/${file}`).includes('notes'))
  assert.deepEqual(configured(), [true, true])
  await uninstallIntegration(tool, { locate })
  assert.deepEqual(configured(), [false, false])
})

test('a locate that finds nothing keeps agy from running, and a rules file may then vanish', async (world) => {
  world.shell('bin/agy', `echo "$@" >> '${world.path('agy.log')}'; echo '[]'`)
  const rules = world.write('temporary.md', 'Always take notes.\n')
  const integration = { tool: 'notes', version: '1.0.0', antigravity: { rules } }
  const steps = await installIntegration(integration, { agents: ['antigravity'], locate })
  assert.deepEqual(
    [stateOf(steps, 'antigravity', 'plugin'), world.read('agy.log')],
    ['unavailable', ''],
  )
  await installIntegration(integration, { agents: ['antigravity'] })
  assert.match(world.read('agy.log'), /plugin install/)
  fs.rmSync(rules)
  assert.match(
    world.read('home/.local/share/kikedealba/agents/antigravity/notes/rules/notes.md'),
    /Always take/,
  )
})

test('a Claude Code plugin is installed and uninstalled by its own command', async (world) => {
  const listed = world.write('plugins.json', '[]')
  const claude = world.shell(
    'claude',
    `echo "$@" >> '${world.path('log')}'; case $2 in list) cat '${listed}';; *) echo '[]';; esac`,
  )
  const options = { locate: async (command) => (command === 'claude' ? claude : null) }
  const spec = { marketplace: 'owner/notes', marketplaceName: 'market', plugin: 'notes' }
  assert.equal(
    stateOf(await agents.installClaudePlugin(spec, options), 'claude', 'plugin notes@market'),
    'installed',
  )
  world.write(listed, '[{"id":"notes@market","scope":"user"}]')
  assert.equal(
    stateOf(await agents.uninstallClaudePlugin(spec, options), 'claude', 'plugin notes@market'),
    'removed',
  )
  assert.match(world.read('log'), /plugin install notes@market.*plugin uninstall notes@market/s)
})

test('what cannot cross the socket throws, and nothing is written', async (world) => {
  const integration = sampleIntegration(world)
  for (const options of [
    { exec: async () => {} },
    { ctx: platformContext({ platform: 'win32' }) },
  ]) {
    await assert.rejects(installIntegration(integration, { agents: 'all', ...options }), {
      code: 'UNSUPPORTED',
    })
  }
  assert.deepEqual(fs.readdirSync(world.home), [])
})

test('the text helpers and constants are those of the installer', (world) => {
  const parsed = agents.parseFrontmatter('---\r\nname: notes\r\ndescription: "a: b"\r\n---\r\nBody')
  assert.deepEqual(parsed, { attributes: { name: 'notes', description: 'a: b' }, body: 'Body' })
  const text = '::: agent gemini\nshared\n:::\nall\n'
  assert.equal(agents.renderForAgent(text, 'antigravity'), 'all\n')
  assert.equal(agents.renderMemory(text, 'antigravity'), 'shared\nall\n')
  assert.equal(agents.memoryFile('codex', agents.agentHomes()), `${world.home}/.codex/AGENTS.md`)
  assert.equal(agents.EDIT_TOOL_MATCHERS.gemini, 'write_file|replace')
  assert.equal(agents.ANTIGRAVITY_MCP_MARKER, '_kit')
})
