// Desktop notifications.

import { call } from './client/call.js'
import { callSync } from './client/sync.js'
import { type CallOptions, nativeContext, type PlatformContext, wireTimeout } from './context.js'
import type { CommandLine } from './generated/wire.js'

export { NOTIFY_BODY_LIMIT, NOTIFY_TITLE_LIMIT } from './generated/constants.js'

/** Whether the system took the notification. It never throws. */
export async function notify(
  title: string,
  body: string,
  options: CallOptions & { timeoutMs?: number | undefined } = {},
): Promise<boolean> {
  try {
    const timeoutMs = wireTimeout(options.timeoutMs)
    return (await call('desktop.notify', { title, body, timeoutMs }, options)).shown
  } catch {
    return false
  }
}

/** A command that shows a notification on `ctx.platform`, without running it. */
export function notifyCommand(title: string, body: string, ctx?: PlatformContext): CommandLine {
  const notification = { title, body, platform: ctx?.platform }
  return callSync('desktop.notifyCommand', notification, nativeContext(ctx))
}
