// Installing a tool into the coding agents, and taking it out again.

import { call } from '../client/call.js'
import type { Params } from '../client/message.js'
import { callSync } from '../client/sync.js'
import type { PlatformContext } from '../context.js'
import { unsupported } from '../errors.js'
import type * as wire from '../generated/wire.js'
import type { Given, Plain } from '../types.js'
import type { AgentHomes, AgentName } from './detect.js'
import { evaluate, type Locate } from './locate.js'

export type { InstalledTool, PlannedChange, StepState } from '../generated/wire.js'

export type AgentIntegration = Plain<wire.AgentIntegration>
export type ClaudePluginSpec = Plain<wire.ClaudePluginSpec>
export type CommandSource = Plain<wire.FileSource>
export type HookCommand = Plain<wire.HookHandler>
export type HookGroup = Plain<wire.HookGroup>
export type HookMap = Record<string, HookGroup[]>
export type McpServer = Plain<wire.McpServer>
export type SkillSource = wire.SkillSource
export type Step = Plain<wire.InstallStep>

export interface InstallOptions {
  /** If absent, the detected agents for an install and all for an uninstall. */
  agents?: readonly AgentName[] | wire.AgentGroup | undefined
  ctx?: PlatformContext | undefined
  homes?: Partial<AgentHomes> | undefined
  locate?: Locate | undefined
  skipMcp?: boolean | undefined
  skipHooks?: boolean | undefined
  claudeCompat?: 'auto' | boolean | undefined
  /** Reports the steps, changes nothing and runs nothing. */
  dryRun?: boolean | undefined
  /** The daemon runs the agents' commands itself, so giving this throws. */
  exec?: undefined
}

type Change = Extract<
  keyof wire.Methods,
  `${string}.${'install' | 'uninstall' | 'removeLegacyClaude'}`
>

async function change<M extends Change>(
  method: M,
  subject: Params<M>,
  options: InstallOptions = {},
): Promise<{ steps: Step[]; changes: wire.PlannedChange[] }> {
  const { agents, ctx, homes, locate } = options
  if (options.exec) {
    throw unsupported('an exec callback', 'use dryRun, or let locate name a stand-in program')
  }
  const claudeCompat = options.claudeCompat === 'auto' ? undefined : options.claudeCompat
  const located = await evaluate(locate, 'command')
  // Every switch goes, so that the daemon can refuse a misspelt one such as `dryrun`.
  const switches = Object.entries(options).filter(([, value]) => typeof value === 'boolean')
  const how = { ...Object.fromEntries(switches), agents, homes, located, claudeCompat }
  const { steps, changes = [] } = await call(method, Object.assign(how, subject), { ctx })
  return { steps: steps as Step[], changes }
}

/** Calls for one tool add up. */
export async function installIntegration(
  integration: Given<AgentIntegration>,
  options?: InstallOptions,
): Promise<Step[]> {
  return (await change('integration.install', { integration }, options)).steps
}

/** The steps that `installIntegration` would take, and each file's diff. */
export function planIntegration(
  integration: Given<AgentIntegration>,
  options?: InstallOptions,
): Promise<{ steps: Step[]; changes: wire.PlannedChange[] }> {
  return change('integration.install', { integration }, { ...options, dryRun: true })
}

/** The tool's name is enough. With the integration, what the Node library installed goes too. */
export async function uninstallIntegration(
  integration: Given<AgentIntegration> | string,
  options?: InstallOptions,
): Promise<Step[]> {
  const subject =
    typeof integration === 'string'
      ? { tool: integration }
      : { tool: integration.tool, integration }
  return (await change('integration.uninstall', subject, options)).steps
}

/** Removes from Claude Code's own folder what a tool now brings as a plugin. */
export async function removeLegacyClaude(
  integration: Given<AgentIntegration>,
  options?: InstallOptions,
): Promise<Step[]> {
  return (await change('integration.removeLegacyClaude', { integration }, options)).steps
}

export async function installClaudePlugin(
  spec: ClaudePluginSpec,
  options?: InstallOptions,
): Promise<Step[]> {
  return (await change('plugin.install', { spec }, options)).steps
}

export async function uninstallClaudePlugin(
  spec: ClaudePluginSpec,
  options?: InstallOptions,
): Promise<Step[]> {
  return (await change('plugin.uninstall', { spec }, options)).steps
}

/** What kit has installed, for one tool or all, and what is wrong with it. */
export function integrationStatus(
  tool?: string,
  ctx?: PlatformContext,
): Promise<wire.InstalledTool[]> {
  return call('integration.status', { tool }, { ctx })
}

/** The file that holds an agent's global memory, if it has one. */
export function memoryFile(agent: AgentName, homes?: Partial<AgentHomes>): string | null {
  return callSync('integration.memoryFile', { agent, homes })
}

export function parseFrontmatter(text: string): wire.ParsedFrontmatter {
  return callSync('integration.parseFrontmatter', { text })
}

/** Keeps the `::: agent` blocks that are meant for an agent, and drops the others. */
export function renderForAgent(text: string, agent: AgentName): string {
  return callSync('integration.render', { text, agent })
}

/** Like `renderForAgent`, for a memory file that two agents may share. */
export function renderMemory(text: string, agent: AgentName): string {
  return callSync('integration.render', { text, agent, memory: true })
}
