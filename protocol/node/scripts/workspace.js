// What the scripts share: the built programs, and a throwaway home to run them in.

import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

export const packageDir = fileURLToPath(new URL('..', import.meta.url))

/**
 * A program that `cargo build` made.
 * @param {string} name
 * @returns {string}
 */
export function built(name) {
  const target = resolve(packageDir, '../..', process.env.CARGO_TARGET_DIR ?? 'target')
  const program = join(target, 'debug', process.platform === 'win32' ? `${name}.exe` : name)
  if (!existsSync(program)) throw new Error(`${program} is not built; run \`cargo build\` first`)
  return program
}

/**
 * A folder that is deleted when this process exits.
 * @returns {string}
 */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'kit')))
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }))
  return folder
}
