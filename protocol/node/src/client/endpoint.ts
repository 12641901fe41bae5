// Which daemon serves a context: one for each state folder and registry.

import { currentPlatform, isSwitchedOn, type PlatformContext, variable } from '../context.js'
import { unsupported } from '../errors.js'
import { absolute, registryDir, stateHome } from '../paths.js'

const PIPES = '\\\\.\\pipe\\'
/** macOS allows 104 bytes with the terminator, and Linux a few more. */
const SOCKET_PATH_BYTES = 103

export interface Endpoint {
  ctx: PlatformContext
  stateDir: string
  registryDir: string
  /** What `KIT_SOCKET` chose. */
  customSocket: string | undefined
  /** Whether `KIT_NO_DAEMON` asks for a `kitd --stdio`. */
  isPrivate: boolean
}

export function endpointOf(ctx: PlatformContext): Endpoint {
  if (ctx.platform !== currentPlatform()) {
    const instead = 'leave it out; only the functions that compute paths take another platform'
    throw unsupported(`ctx.platform "${ctx.platform}" on ${currentPlatform()}`, instead)
  }
  const socket = variable(ctx, 'KIT_SOCKET')
  return {
    ctx,
    stateDir: absolute(ctx, stateHome(ctx), 'kikedealba/kit'),
    registryDir: registryDir(ctx),
    customSocket: socket && (ctx.platform === 'win32' ? pipeFor(socket) : absolute(ctx, socket)),
    isPrivate: isSwitchedOn(setting(ctx, 'KIT_NO_DAEMON')),
  }
}

/** A variable about this process rather than about its files, which a bare `ctx` does not undo. */
export function setting(ctx: PlatformContext, name: string): string | undefined {
  return (
    variable(ctx, name) ?? (ctx.env === process.env ? undefined : process.env[name] || undefined)
  )
}

export function socketOf({ ctx, stateDir, registryDir, customSocket }: Endpoint): string {
  if (customSocket) return customSocket
  const instanceDir = absolute(ctx, stateDir, pathHash(registryDir))
  if (ctx.platform === 'win32') return pipeFor(instanceDir)
  const socket = `${instanceDir}/kitd.sock`
  if (Buffer.byteLength(socket) <= SOCKET_PATH_BYTES) return socket
  return `/tmp/kit-${process.geteuid?.()}/${pathHash(instanceDir)}.sock`
}

function pipeFor(name: string): string {
  return name.startsWith(PIPES) ? name : `${PIPES}kit-${pathHash(name)}`
}

/** 64-bit FNV-1a. */
function pathHash(path: string): string {
  let hash = 0xcbf29ce484222325n
  for (const byte of Buffer.from(path)) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n)
  }
  return hash.toString(16).padStart(16, '0')
}
