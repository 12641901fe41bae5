// Checking that a command line keeps the contract of a kit tool.

import { call } from './client/call.js'
import type { PlatformContext } from './context.js'
import { KitError } from './errors.js'
import type { Conformance } from './generated/wire.js'
import type { ToolManifest } from './registry.js'

export type ConformanceResult = Conformance

export function checkConformance(
  bin: readonly string[],
  manifest?: ToolManifest,
  ctx?: PlatformContext,
): Promise<ConformanceResult> {
  return call('tool.conformance', { bin, manifest }, { ctx })
}

export async function assertConformance(
  bin: readonly string[],
  manifest?: ToolManifest,
  ctx?: PlatformContext,
): Promise<void> {
  const { ok, problems } = await checkConformance(bin, manifest, ctx)
  if (ok) return
  const message = [`${bin.join(' ')} does not keep kit's contract:`, ...problems].join('\n- ')
  throw new KitError('NOT_CONFORMANT', message, undefined, { problems })
}
