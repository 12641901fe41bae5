// The `kit` command, which is `kitctl`.

import { builtin } from './builtins.js'
import { requireKitctl, requireKitd } from './client/programs.js'
import { platformContext } from './context.js'
import { errorEnvelope, writeJson } from './envelope.js'
import { KitError } from './errors.js'
import { withRuntimePath } from './platform.js'

const args = process.argv.slice(2)

function fail(error: Error): void {
  const { code, message, hint } =
    error instanceof KitError ? error : new KitError('IO', error.message)
  const command = args.find((arg) => !arg.startsWith('-')) ?? ''
  if (args.includes('--json')) writeJson(errorEnvelope(1, command, { code, message, hint }))
  else console.error(`error: ${message}${hint && !message.includes(hint) ? `\nhint: ${hint}` : ''}`)
  process.exitCode = 1
}

try {
  const ctx = platformContext()
  const kitctl = requireKitctl(requireKitd(ctx), ctx)
  const env = withRuntimePath(process.env)
  const child = builtin('child_process').spawn(kitctl, args, { env, stdio: 'inherit' })
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const
  for (const signal of signals) process.on(signal, () => child.kill(signal))
  child.on('error', fail).on('exit', (status, signal) => {
    process.exitCode = status ?? 1
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal)
  })
} catch (error) {
  fail(error as Error)
}
