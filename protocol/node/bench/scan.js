// The baseline: lookups that read the registry themselves, with as little around them as can be.

import { existsSync } from 'node:fs'
import { readdir, readFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { isAbsolute, join } from 'node:path'

/** @typedef {{ manifest: { bin: string[], capabilities: string[] } }} Found */

const registry = join(homedir(), '.config', 'kikedealba', 'tools.d')

/**
 * @param {string} name
 * @returns {Promise<Found | null>}
 */
export async function findTool(name) {
  /** @type {Found['manifest']} */
  const manifest = JSON.parse(await readFile(join(registry, `${name}.json`), 'utf8'))
  return manifest.bin.filter(isAbsolute).every(existsSync) ? { manifest } : null
}

/**
 * @param {string} capability
 * @returns {Promise<Found[]>}
 */
export async function findByCapability(capability) {
  const found = []
  for (const file of (await readdir(registry)).sort()) {
    const tool = file.endsWith('.json') ? await findTool(file.slice(0, -'.json'.length)) : null
    if (tool?.manifest.capabilities.includes(capability)) found.push(tool)
  }
  return found
}
