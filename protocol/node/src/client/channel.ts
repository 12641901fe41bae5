// Bytes to and from a daemon: its socket, or the pipes of a `kitd --stdio`.

import type { ChildProcess, SpawnOptions } from 'node:child_process'
import type { Socket } from 'node:net'
import { builtin } from '../builtins.js'
import { KitError } from '../errors.js'
import { type Endpoint, setting } from './endpoint.js'

/** All that the daemon inherits. Its children get their environment from their own callers. */
export const DAEMON_VARIABLES = ['KIT_LOG', 'KIT_IDLE_SECONDS', 'SystemRoot']

export interface Receiver {
  /** `bytes` are overwritten once this returns. */
  receive(bytes: Buffer): void
  /** With the system's error, if one ended it. */
  ended(cause?: Error): void
}

export interface Channel {
  input: Socket
  output: Socket
}

export function openSocket(path: string, receiver: Receiver): Channel {
  const buffer = Buffer.allocUnsafeSlow(1 << 16)
  const callback = (length: number): boolean => {
    receiver.receive(buffer.subarray(0, length))
    return true
  }
  const socket = builtin('net').connect({ path, onread: { buffer, callback } })
  socket.on('error', (cause) => receiver.ended(cause)).on('close', () => receiver.ended())
  return { input: socket, output: socket }
}

export function openStdio(kitd: string, endpoint: Endpoint, receiver: Receiver): Channel {
  const child = spawn(kitd, '--stdio', endpoint, ['pipe', 'pipe', 'ignore'])
  // It finishes what it has accepted and exits once its pipes close, so nothing waits for it.
  child.on('error', (cause) => receiver.ended(cause)).unref()
  const [input, output] = [child.stdout as Socket, child.stdin as Socket]
  input.on('data', (bytes) => receiver.receive(bytes)).on('close', () => receiver.ended())
  for (const pipe of [input, output]) pipe.on('error', () => input.destroy())
  output.unref()
  return { input, output }
}

/** Resolves once this user's daemon listens, be it this one or one that was started first. */
export function startShared(kitd: string, endpoint: Endpoint): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = spawn(kitd, '--detach', endpoint, ['ignore', 'ignore', 'pipe'])
    let reason = ''
    child.stderr?.on('data', (text) => {
      reason += text
    })
    child.on('error', reject).on('close', (status) => {
      if (status === 0) resolve()
      else reject(unavailable(`the daemon did not start: ${reason.trim()}`))
    })
  })
}

/**
 * Whether a socket is there. Throws if it is another user's, or in a folder where another user
 * could put theirs in its place. Node cannot ask who the peer is, so the files must say.
 */
export function isOwnSocketThere(socket: string): boolean {
  const { lstatSync } = builtin('fs')
  const file = lstatSync(socket, { throwIfNoEntry: false })
  if (!file) return false
  const user = process.geteuid?.()
  const keeper = lstatSync(builtin('path').dirname(socket)).uid
  if (file.uid === user && (keeper === user || keeper === 0)) return true
  throw unavailable(`cannot connect to ${socket}: it is another user's`)
}

export function unavailable(message: string): KitError {
  return new KitError('DAEMON_UNAVAILABLE', message)
}

function spawn(
  kitd: string,
  mode: string,
  { ctx, stateDir, registryDir, customSocket }: Endpoint,
  stdio: SpawnOptions['stdio'],
): ChildProcess {
  const args = [mode, '--state-dir', stateDir, '--registry-dir', registryDir]
  if (customSocket) args.push('--socket', customSocket)
  const env = Object.fromEntries(DAEMON_VARIABLES.map((name) => [name, setting(ctx, name)]))
  return builtin('child_process').spawn(kitd, args, { env, stdio, windowsHide: true })
}
