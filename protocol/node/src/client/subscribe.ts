// Subscriptions, each on a connection of its own, so that a slow reader holds up nothing else.

import { type CallOptions, platformContext } from '../context.js'
import { hasCode } from '../errors.js'
import type { Methods } from '../generated/wire.js'
import type { Connection } from './connection.js'
import { type Endpoint, endpointOf } from './endpoint.js'
import { establish, unlessAborted } from './establish.js'
import {
  ATTEMPTS,
  connectionLost,
  encode,
  isRepeatable,
  type Method,
  maySendAgain,
  type Params,
} from './message.js'

/** The pause before a lost subscription is renewed, which lets a restart finish first. */
const RENEWAL_PAUSE_MS = 100
/** With this many items unread, the rest wait in the daemon. */
const ITEMS_WAITING = 1_000

type Subscription = { [M in Method]: Methods[M] extends { item: unknown } ? M : never }[Method]

/**
 * A subscription's items. An endless one is renewed after a loss, with whatever `params` then
 * gives. Any other throws when it ends, so its reader leaves at the item that it knows as the last.
 */
export async function* subscribe<M extends Subscription>(
  method: M,
  params: () => Params<M>,
  { ctx = platformContext(), signal }: CallOptions = {},
  sendsContext = true,
): AsyncGenerator<Methods[M]['item'], void, undefined> {
  const endpoint = endpointOf(ctx)
  for (;;) {
    const json = encode(method, params() as object, sendsContext ? ctx : undefined)
    const inbox = await open(method, json, endpoint, signal)
    try {
      for (let item = await inbox.next(); item; item = await inbox.next()) {
        yield item.result as Methods[M]['item']
      }
    } finally {
      inbox.close()
    }
    if (!isRepeatable(method)) throw connectionLost()
    await new Promise((resolve) => setTimeout(resolve, RENEWAL_PAUSE_MS))
  }
}

async function open(
  method: Method,
  json: string,
  endpoint: Endpoint,
  signal: AbortSignal | undefined,
): Promise<Inbox> {
  for (let attempt = 1; ; attempt++) {
    signal?.throwIfAborted()
    const opened = establish(endpoint)
    try {
      const connection = await unlessAborted(opened, signal)
      signal?.throwIfAborted()
      const inbox = new Inbox(connection, signal)
      await connection.request(method, json, signal)
      return inbox.listen()
    } catch (error) {
      opened.then((connection) => connection.close()).catch(() => {})
      if (attempt === ATTEMPTS || !maySendAgain(method, error)) throw error
    }
  }
}

class Inbox {
  readonly #connection: Connection
  readonly #signal: AbortSignal | undefined
  readonly #items: ({ result: unknown } | undefined)[] = []
  #wake: (() => void) | undefined

  constructor(connection: Connection, signal: AbortSignal | undefined) {
    this.#connection = connection
    this.#signal = signal
    connection.onItem = (item) => {
      if (this.#items.push(item) === ITEMS_WAITING) connection.pause(true)
      this.#wake?.()
    }
  }

  listen(): this {
    this.#signal?.addEventListener('abort', this.close)
    return this
  }

  readonly close = (): void => {
    this.#signal?.removeEventListener('abort', this.close)
    this.#connection.close()
  }

  /** Nothing once the subscription has ended. Only waiting here keeps the process alive. */
  async next(): Promise<{ result: unknown } | undefined> {
    const connection = this.#connection
    if (this.#items.length === 0 && !this.#signal?.aborted) {
      connection.pause(false)
      connection.hold(true)
      await new Promise<void>((resolve) => {
        this.#wake = resolve
      })
      connection.hold(false)
    }
    this.#signal?.throwIfAborted()
    const item = this.#items.shift()
    if (!item && hasCode(connection.ending, 'PROTOCOL_MISMATCH')) throw connection.ending
    return item
  }
}
