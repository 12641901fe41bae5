// The one line of JSON that a tool prints under `--json`.

export { ENVELOPE_VERSION } from './generated/constants.js'

export interface EnvelopeError {
  code: string
  message: string
  hint?: string
  status?: number
  paths?: string[]
}

export interface Envelope<T = unknown> {
  schemaVersion: number
  ok: boolean
  command: string
  generatedAt: string
  meta?: Record<string, unknown>
  data?: T
  error?: EnvelopeError
}

function head(
  schemaVersion: number,
  ok: boolean,
  command: string,
  meta?: Envelope['meta'],
): Envelope<never> {
  const generatedAt = new Date().toISOString()
  return Object.assign({ schemaVersion, ok, command, generatedAt }, meta && { meta })
}

export function successEnvelope<T>(
  schemaVersion: number,
  command: string,
  data: T,
  meta?: Record<string, unknown>,
): Envelope<T> {
  return { ...head(schemaVersion, true, command, meta), data }
}

export function errorEnvelope(
  schemaVersion: number,
  command: string,
  error: EnvelopeError,
  data?: unknown,
  meta?: Record<string, unknown>,
): Envelope {
  const outcome = data === undefined ? { error } : { data, error }
  return { ...head(schemaVersion, false, command, meta), ...outcome }
}

export function writeJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value)}\n`)
}

export function isEnvelope(value: unknown): value is Envelope {
  const { schemaVersion, ok, command, generatedAt, error } = Object(value) as Partial<Envelope>
  const texts = [command, generatedAt, ...(ok ? [] : [error?.code, error?.message])]
  return (
    typeof schemaVersion === 'number' &&
    typeof ok === 'boolean' &&
    texts.every((text) => typeof text === 'string')
  )
}

/** The whole output if that is one envelope, or else its last line that is. */
export function parseEnvelope(stdout: string): Envelope | null {
  let found = asEnvelope(stdout)
  for (const lines = found ? [] : stdout.split('\n'); !found && lines.length > 0; ) {
    found = asEnvelope(lines.pop() as string)
  }
  return found
}

function asEnvelope(text: string): Envelope | null {
  const json = text.trim()
  try {
    const value: unknown = json.startsWith('{') && JSON.parse(json)
    return isEnvelope(value) ? value : null
  } catch {
    return null
  }
}
