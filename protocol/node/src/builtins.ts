// Node's own modules, loaded on first use. A static import would load each one, and all that its
// getters reach, before the first lookup.

import { createRequire } from 'node:module'

interface Builtins {
  child_process: typeof import('node:child_process')
  fs: typeof import('node:fs')
  net: typeof import('node:net')
  os: typeof import('node:os')
  path: typeof import('node:path')
  url: typeof import('node:url')
}

export function builtin<Name extends keyof Builtins>(name: Name): Builtins[Name] {
  // `getBuiltinModule` came with Node 20.16.
  return (process.getBuiltinModule?.(name) ?? createRequire(process.execPath)(name)) as never
}
