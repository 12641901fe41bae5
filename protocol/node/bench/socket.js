// The floor for any client of a socket: load `net`, connect, and exchange one line.

import { createRequire } from 'node:module'

/**
 * @param {string} path
 * @returns {Promise<number>} the length of the answer
 */
export function exchange(path) {
  /** @type {typeof import('node:net')} */
  const net = createRequire(import.meta.url)('net')
  return new Promise((resolve) => {
    /** @type {(length: number) => boolean} */
    const callback = (length) => {
      socket.unref()
      resolve(length)
      return true
    }
    const socket = net.connect({ path, onread: { buffer: Buffer.allocUnsafe(256), callback } })
    socket.write('{"jsonrpc":"2.0","id":1,"method":"daemon.hello"}\n')
  })
}
