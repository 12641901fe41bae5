// Generated from the Rust by `npm run generate`.

export const PROTOCOL_VERSION = 1 as const
export const REQUEST_BYTES = 16777216 as const
export const ENVELOPE_VERSION = 1 as const
export const MANIFEST_VERSION = 1 as const
export const AGENTS = ["claude","opencode","codex","gemini","antigravity","claude-desktop"] as const
export const WINDOWS_COMMAND_LINE_LIMIT = 8191 as const
