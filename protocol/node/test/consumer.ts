// Compiled and never run: code of the kind that tools have written against the library's types.

import { type Envelope, type PlatformContext, platformContext } from '@kikedealba/kit'
import {
  defineManifest,
  type FoundTool,
  findTool,
  invokeTool,
  type ToolManifest,
  watchRegistry,
} from '@kikedealba/kit/registry'

const ctx: PlatformContext = platformContext({ env: process.env, home: '/home/ana' })
const manifest: ToolManifest = defineManifest({
  name: 'notes',
  version: '1.0.0',
  bin: [process.execPath],
  capabilities: [],
  subscribes: [{ tool: 'bita', events: ['stop'], filter: { kind: ['meeting'] }, command: ['x'] }],
  mcp: { stdio: ['notes', 'mcp'] },
})
export const description: string | undefined = manifest.description

// @ts-expect-error: a manifest has a version.
defineManifest({ name: 'notes', bin: [], capabilities: [] })

export async function pages(): Promise<Envelope<string[]> | undefined> {
  const tool: FoundTool | null = await findTool('atl', { capability: ['a', 'b'] }, ctx)
  for await (const event of watchRegistry())
    if (event.type === 'changed' && event.tool.verified) break
  return tool
    ? (await invokeTool<string[]>(tool, ['ls'], { env: process.env })).envelope
    : undefined
}
