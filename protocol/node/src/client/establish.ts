// The choice between the shared daemon and a `kitd --stdio` of this process's own.

import { isSwitchedOn, variable } from '../context.js'
import { hasCode, KitError } from '../errors.js'
import { PROTOCOL_VERSION } from '../generated/constants.js'
import { isOwnSocketThere, openSocket, openStdio, startShared, unavailable } from './channel.js'
import { Connection } from './connection.js'
import { type Endpoint, setting, socketOf } from './endpoint.js'
import { ATTEMPTS, encode, maySendAgain, type Params, type Result } from './message.js'
import { findKitd, requireKitd } from './programs.js'

const GREETING_TIMEOUT_MS = 10_000

export async function establish(endpoint: Endpoint): Promise<Connection> {
  let why = ''
  if (!endpoint.isPrivate) {
    try {
      return await shared(endpoint)
    } catch (error) {
      if (hasCode(error, 'TIMEOUT')) throw error
      why = `, and ${(error as Error).message}`
    }
  }
  const kitd = requireKitd(endpoint.ctx)
  try {
    return await greet(new Connection((receiver) => openStdio(kitd, endpoint, receiver)))
  } catch (error) {
    if (!maySendAgain('daemon.hello', error)) throw error
    throw unavailable(`${kitd} --stdio ended at once${why}`)
  }
}

/** The shared daemon, started or replaced by a newer one if need be. */
async function shared(endpoint: Endpoint): Promise<Connection> {
  const { ctx } = endpoint
  const socket = socketOf(endpoint)
  // A daemon born inside a headless run would die with it, or carry its sandbox.
  const kitd = isSwitchedOn(setting(ctx, 'KIT_HEADLESS')) ? undefined : findKitd(ctx)
  // A socket that is chosen by hand may be another registry's.
  const isAmbiguous = endpoint.customSocket && variable(ctx, 'KIT_REGISTRY_DIR')
  const registry = isAmbiguous ? endpoint.registryDir : undefined
  for (let starts = 0; ; starts++) {
    // Node cannot see who owns a pipe. `kitd --detach` can, and fails if it is another user.
    if (ctx.platform === 'win32' ? starts > 0 : isOwnSocketThere(socket)) {
      try {
        const connection = new Connection((receiver) => openSocket(socket, receiver))
        // An older copy's client may win the race to start one. In the end any daemon will do.
        return await greet(connection, { kitd: starts < ATTEMPTS ? kitd : undefined, registry })
      } catch (error) {
        if (!maySendAgain('daemon.hello', error)) throw error
      }
    }
    if (!kitd || starts === ATTEMPTS) throw unavailable('no shared daemon can be had')
    await startShared(kitd, endpoint)
  }
}

async function greet(
  connection: Connection,
  params: Params<'daemon.hello'> = {},
): Promise<Connection> {
  const giveUp = (): void => {
    const hint = 'it may be suspended; set KIT_NO_DAEMON=1 to work without it'
    connection.close(new KitError('TIMEOUT', 'the daemon is running but does not answer', hint))
  }
  // In two halves, so that an answer which came while this process was blocked is read first.
  let timer = setTimeout(() => {
    timer = setTimeout(giveUp, GREETING_TIMEOUT_MS / 2).unref()
  }, GREETING_TIMEOUT_MS / 2).unref()
  try {
    const hello = encode('daemon.hello', params, undefined)
    const { protocol, version } = await connection.request<Result<'daemon.hello'>>(
      'daemon.hello',
      hello,
    )
    if (protocol === PROTOCOL_VERSION) return connection
    const message = `kitd ${version} speaks protocol ${protocol}, and this client speaks ${PROTOCOL_VERSION}`
    throw new KitError('PROTOCOL_MISMATCH', message, 'upgrade the older one')
  } catch (error) {
    connection.close()
    throw error
  } finally {
    clearTimeout(timer)
  }
}

/** `work`, unless `signal` aborts first. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason)
    signal.addEventListener('abort', abort)
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}
