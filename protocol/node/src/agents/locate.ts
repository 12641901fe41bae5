import { AGENT_BINARIES } from '../generated/constants.js'

/** The caller's own way of finding a command. */
export type Locate = (command: string) => Promise<string | null> | string | null

/** A callback cannot cross a socket, so its answers for every agent's command do. */
export async function evaluate(
  locate: Locate | undefined,
  keyedBy: 'agent' | 'command',
): Promise<Record<string, string | null>> {
  const answers = Object.entries(locate ? AGENT_BINARIES : {}).map(async ([agent, command]) => [
    keyedBy === 'agent' ? agent : command,
    (await locate?.(command)) || null,
  ])
  return Object.fromEntries(await Promise.all(answers))
}
