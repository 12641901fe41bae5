// Choosing an agent for a headless run, and the parts of a run on their own.

import { call } from '../client/call.js'
import { callSync } from '../client/sync.js'
import { type CallOptions, type Environment, wireEnvironment } from '../context.js'
import type * as wire from '../generated/wire.js'
import type { Plain } from '../types.js'
import { asHeadlessError, checkAgent, type HeadlessAgent, isHeadlessAgent } from './failure.js'
import { type HeadlessOptions, runRequest } from './request.js'

export {
  type HeadlessAgent,
  HeadlessError,
  type HeadlessErrorCode,
  isHeadlessAgent,
} from './failure.js'
export type { HeadlessOptions } from './request.js'

export type HeadlessInvocation = wire.RunInvocation
export type PickedAgent = wire.PickedAgent & { agent: HeadlessAgent }

/** The preferred agent if it is installed, or else the first of `order` that is. */
export async function pickHeadlessAgent(
  preferred?: string | null,
  options: CallOptions & { order?: readonly HeadlessAgent[] | undefined } = {},
): Promise<PickedAgent | null> {
  const known = isHeadlessAgent(preferred) ? preferred : undefined
  const picked = await call('agents.pick', { preferred: known, order: options.order }, options)
  // A name that kit does not know, as from a user's settings, is one that is not installed.
  if (picked && preferred && !known) picked.fallback = true
  return picked as PickedAgent | null
}

/** The variables of `env` that an agent is allowed to inherit. */
export function headlessEnv(agent: HeadlessAgent, env: Environment): Environment {
  return callSync('agents.env', { agent, env: wireEnvironment(env) })
}

/** `headlessEnv` with `extra` on top and `KIT_HEADLESS` set, as in a run. */
export function headlessEnvironment(
  agent: HeadlessAgent,
  base: Environment,
  extra: Environment = {},
): Environment {
  const env = wireEnvironment({ ...base, ...extra })
  return callSync('agents.env', { agent, env, extra: wireEnvironment(extra) })
}

/** How `runHeadless` would start the agent. It starts and writes nothing. */
export function headlessInvocation(
  agent: HeadlessAgent,
  options: Omit<HeadlessOptions, 'agent'>,
): HeadlessInvocation {
  try {
    const { run, ctx } = runRequest({ ...options, agent })
    return callSync('agents.invocation', run, ctx)
  } catch (error) {
    throw asHeadlessError(error, agent)
  }
}

/** Reads an agent's stdout as a run would. */
export function parseHeadlessOutput(agent: HeadlessAgent, stdout: string): Plain<wire.RunAnswer> {
  try {
    checkAgent(agent)
    return callSync('agents.parseOutput', { agent, stdout }) as Plain<wire.RunAnswer>
  } catch (error) {
    throw asHeadlessError(error, agent)
  }
}
