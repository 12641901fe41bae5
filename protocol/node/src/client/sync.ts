// Calls for the synchronous exports. Node has no blocking socket, so `kitctl call` makes them.

import { builtin } from '../builtins.js'
import { type PlatformContext, platformContext } from '../context.js'
import { parseEnvelope } from '../envelope.js'
import { fromWire } from '../errors.js'
import { dataHome, stateHome } from '../paths.js'
import { DAEMON_VARIABLES, unavailable } from './channel.js'
import { endpointOf, setting } from './endpoint.js'
import { encode, type Method, type Params, type Result } from './message.js'
import { requireKitctl, requireKitd } from './programs.js'

const TIMEOUT_MS = 60_000

export function callSync<M extends Method>(
  method: M,
  params: Params<M>,
  ctx: PlatformContext = platformContext(),
): Result<M> {
  const { registryDir, customSocket } = endpointOf(ctx)
  const kitd = requireKitd(ctx)
  const kitctl = requireKitctl(kitd, ctx)
  const settings = [...DAEMON_VARIABLES, 'KIT_NO_DAEMON', 'KIT_HEADLESS']
  // Only what leads `kitctl` to the same daemon. The caller's context is among the parameters.
  const env = {
    ...Object.fromEntries(settings.map((name) => [name, setting(ctx, name)])),
    KIT_DAEMON: kitd,
    KIT_REGISTRY_DIR: registryDir,
    KIT_SOCKET: customSocket,
    XDG_STATE_HOME: stateHome(ctx),
    LOCALAPPDATA: dataHome(ctx),
  }
  const { stdout, stderr, error } = builtin('child_process').spawnSync(
    kitctl,
    ['--json', 'call', method, '-'],
    {
      input: encode(method, params as object, ctx),
      env,
      encoding: 'utf8',
      maxBuffer: Number.POSITIVE_INFINITY,
      timeout: TIMEOUT_MS,
      windowsHide: true,
    },
  )
  const envelope = parseEnvelope(stdout ?? '')
  if (!envelope) throw unavailable(`${kitctl} gave no answer: ${error?.message ?? stderr.trim()}`)
  if (envelope.error) throw fromWire(envelope.error)
  return envelope.data as Result<M>
}
