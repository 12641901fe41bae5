// Which coding agents are installed, and where.

import { call } from '../client/call.js'
import { follow } from '../client/subscribe.js'
import { callSync } from '../client/sync.js'
import type { CallOptions, PlatformContext } from '../context.js'
import { AGENT_BINARIES, type AGENT_HOME_NAMES } from '../generated/constants.js'
import type { AgentDetection, AgentId } from '../generated/wire.js'
import { evaluate, type Locate } from './locate.js'

export type { AgentDetection } from '../generated/wire.js'

export type AgentName = AgentId

/** Claude Desktop has no folder on Linux. */
export type AgentHomes = {
  [Name in (typeof AGENT_HOME_NAMES)[number]]: Name extends 'claudeDesktop' ? string | null : string
}

export interface FindBinaryOptions {
  ctx?: PlatformContext | undefined
  /** The only place to look. */
  override?: string | null | undefined
}

/** The agents' settings folders, whether or not they exist. */
export function agentHomes(ctx?: PlatformContext, homes?: Partial<AgentHomes>): AgentHomes {
  return callSync('agents.homes', { homes }, ctx) as AgentHomes
}

export async function detectAgents(
  ctx?: PlatformContext,
  homes?: Partial<AgentHomes>,
  locate?: Locate,
): Promise<AgentName[]> {
  const located = await evaluate(locate, 'agent')
  return (await call('agents.detect', { homes, located }, { ctx })).agents
}

/** Every agent's state now, and again whenever one is installed or removed. */
export function watchAgents(
  options: CallOptions & { versions?: boolean | undefined } = {},
): AsyncGenerator<AgentDetection, void, undefined> {
  return follow('agents.subscribe', () => ({ versions: options.versions }), options)
}

export function findAgentBinary(
  agent: AgentName,
  { ctx, override }: FindBinaryOptions = {},
): Promise<string | null> {
  return call('agents.findBinary', { agent, override: override || undefined }, { ctx })
}

export function findAgentBinarySync(
  agent: AgentName,
  { ctx, override }: FindBinaryOptions = {},
): string | null {
  return callSync('agents.findBinary', { agent, override: override || undefined }, ctx)
}

/** Where Node's version managers and package managers put programs. */
export function toolchainSearchDirs(ctx?: PlatformContext): string[] {
  return callSync('agents.searchDirs', {}, ctx).toolchain
}

/** Where an agent's own installer puts it. */
export function agentSearchDirs(agent: AgentName, ctx?: PlatformContext): string[] {
  return callSync('agents.searchDirs', { agent }, ctx).own
}

export function agentForBinary(command: string): AgentName | null {
  const entry = Object.entries(AGENT_BINARIES).find(([, binary]) => binary === command)
  return (entry?.[0] as AgentName | undefined) ?? null
}
