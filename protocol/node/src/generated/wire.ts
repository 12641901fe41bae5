// Generated from the Rust by `npm run generate`.

export interface Methods {
  "registry.list": {
    params: object
    result: Listing
  }
  "registry.get": {
    params: {
      name: string
    }
    result: Manifest | null
  }
  "registry.find": {
    params: {
      name: string
      /** One capability, or several that are all needed. */
      capability?: OneOrMany | null
      minVersion?: string | null
      /** Asks the tool itself for its version, capabilities and events. Needs `ctx`. */
      verify?: boolean
    }
    result: FoundTool | null
  }
  "registry.require": {
    params: {
      name: string
      /** One capability, or several that are all needed. */
      capability?: OneOrMany | null
      minVersion?: string | null
      /** Asks the tool itself for its version, capabilities and events. Needs `ctx`. */
      verify?: boolean
      /** How to install the tool. Its manifest's `install` if absent. */
      hint?: string | null
    }
    result: FoundTool
  }
  "registry.findByCapability": {
    params: {
      /** One capability, or several that are all needed. */
      capability?: OneOrMany | null
      minVersion?: string | null
    }
    result: FoundTool[]
  }
  "registry.validate": {
    params: {
      manifest?: unknown
    }
    result: string[]
  }
  "registry.register": {
    params: {
      manifest: unknown
    }
    result: Registered
  }
  "registry.unregister": {
    params: {
      name: string
    }
    result: Unregistered
  }
  "registry.stableBin": {
    params: {
      name: string
      version: string
      fallback: string[]
    }
    result: string[]
  }
  "registry.status": {
    params: {
      /** Tools to report as `missing` while they have no manifest. */
      expected?: string[]
      /** Command lines to use instead of the manifests' `bin`, by tool. */
      overrides?: { [key: string]: string[] }
      /** Probes again even where an answer is cached. */
      refresh?: boolean
    }
    result: RegistryStatus
  }
  "registry.subscribe": {
    params: {
      /** Tools to report as `missing` while they have no manifest. */
      expected?: string[]
      /** Command lines to use instead of the manifests' `bin`, by tool. */
      overrides?: { [key: string]: string[] }
    }
    result: number
    item: RegistryEvent
  }
  "tool.invoke": {
    params: {
      tool: string
      /** The command line to use instead of looking `tool` up. */
      bin?: string[] | null
      args?: string[]
      /** The tool's stdin, which is otherwise empty. */
      input?: string | null
      /** Replaces the caller's environment. */
      env?: { [key: string]: string } | null
      cwd?: string | null
      /** 120,000 if absent. */
      timeoutMs?: number | null
    }
    result: Invocation
  }
  "tool.resolve": {
    params: {
      tool: string
    }
    result: ResolvedTool
  }
  "tool.probe": {
    params: {
      bin: string[]
    }
    result: Capabilities | null
  }
  "tool.conformance": {
    params: {
      bin: string[]
      manifest?: unknown
    }
    result: Conformance
  }
  "platform.which": {
    params: {
      command: string
      /** Folders to search ahead of `PATH`. */
      before?: string[]
      /** Folders to search last. */
      after?: string[]
    }
    result: string | null
  }
  "platform.searchDirs": {
    params: {
      /** Folders to search ahead of `PATH`. */
      before?: string[]
      /** Folders to search last. */
      after?: string[]
    }
    result: SearchedDirs
  }
  "platform.batchCommand": {
    params: {
      file: string
      args?: string[]
      /** The environment that has `SystemRoot`. */
      env?: { [key: string]: string }
    }
    result: CommandLine
  }
  "platform.run": {
    params: {
      argv: string[]
      /** The program's stdin, which is otherwise empty. */
      input?: string | null
      /** Replaces the caller's environment. */
      env?: { [key: string]: string } | null
      cwd?: string | null
      /** 60,000 if absent. */
      timeoutMs?: number | null
    }
    result: ProgramOutput
  }
  "daemon.hello": {
    params: {
      /** The `kitd` that the client would start. If it is newer, the daemon makes way for it and answers `DAEMON_STOPPING`. */
      kitd?: string | null
    }
    result: Greeting
  }
}

/** The caller's environment and folders. The daemon never logs or stores it. */
export type Context = {
  env: { [key: string]: string }
  /** Where children start and relative paths lead from. The root folder if absent. */
  cwd?: string | null
  /** Taken from `HOME`, or `USERPROFILE` on Windows, if absent. */
  home?: string | null
  /** The folder of the Node that runs the caller, which children get on their `PATH`. */
  nodeDir?: string | null
  /** The daemon refuses any but its own. */
  platform: Platform
}

/** A failure: `error.data` in JSON-RPC, and `error` in an envelope. */
export type ErrorData = {
  code: ErrorCode
  message: string
  /** What to do about it. */
  hint?: string | null
  /** Facts particular to the code, such as a child's exit status. */
  details?: unknown
}

export type Listing = {
  registry: string
  tools: ListedTool[]
  invalid: InvalidManifest[]
}

/** A tool's entry in the registry. Keys that kit does not know are kept. */
export type Manifest = {
  manifestVersion: number
  name: string
  version: string
  /** The whole command line that starts the tool. */
  bin: string[]
  envelope: number
  capabilities: string[]
  emits: string[]
  subscribes: EventSubscription[]
  mcp?: ManifestMcp | null
  description?: string | null
  homepage?: string | null
  /** The command that installs the tool, shown as a hint. */
  install?: string | null
  installedAt?: string | null
}

export type OneOrMany = string | string[]

export type FoundTool = {
  manifest: Manifest
  bin: string[]
}

export type Registered = {
  name: string
  path: string
}

export type Unregistered = {
  /** Whether there was one. */
  removed: boolean
}

export type RegistryStatus = {
  /** In a subscription, one more than in the previous item. Otherwise 0. */
  revision: number
  registryDir: string
  tools: ToolStatus[]
  invalid: InvalidManifest[]
}

export type RegistryEvent = ({
  type: "snapshot"
}) & (RegistryStatus) | {
  type: "changed"
  revision: number
  tool: ToolStatus
} | {
  type: "removed"
  revision: number
  name: string
} | {
  type: "invalid"
  revision: number
  invalid: InvalidManifest[]
}

export type Invocation = {
  /** As the tool printed it. */
  envelope: unknown
  /** Absent if a signal ended the tool. */
  exitCode?: number | null
  stdout: string
  stderr: string
}

export type ResolvedTool = {
  argv: string[]
  /** A value for `PATH` under which `argv` runs. */
  path: string
}

/** The `data` of a tool's answer to `capabilities --json`. */
export type Capabilities = {
  name: string
  version: string
  envelope: number
  capabilities: string[]
  emits: string[]
}

export type Conformance = {
  ok: boolean
  problems: string[]
}

export type SearchedDirs = {
  /** `before`, `PATH`, `defaults` and `after`, each folder once. */
  all: string[]
  /** The usual homes of programs that a `PATH` may lack. */
  defaults: string[]
  /** Where Node's version managers and package managers put programs. */
  toolchain: string[]
}

export type CommandLine = {
  command: string
  args: string[]
}

export type ProgramOutput = {
  stdout: string
  stderr: string
}

export type Greeting = {
  protocol: number
  version: string
}

/** An operating system, named as Node names it. Every other Unix counts as Linux. */
export type Platform = "linux" | "darwin" | "win32"

/** What a program matches on. Each area declares its own codes beside its methods. */
export type ErrorCode = string

/** A tool's entry in the registry. Keys that kit does not know are kept. */
export type ListedTool = {
  manifestVersion: number
  name: string
  version: string
  /** The whole command line that starts the tool. */
  bin: string[]
  envelope: number
  capabilities: string[]
  emits: string[]
  subscribes: EventSubscription[]
  mcp?: ManifestMcp | null
  description?: string | null
  homepage?: string | null
  /** The command that installs the tool, shown as a hint. */
  install?: string | null
  installedAt?: string | null
  /** Whether every absolute element of `bin` exists. */
  installed: boolean
}

/** A file in the registry that is no valid manifest. */
export type InvalidManifest = {
  file: string
  problems: string[]
}

/** The events of another tool for which `command` is run. */
export type EventSubscription = {
  tool: string
  events: string[]
  filter?: { [key: string]: string[] } | null
  command: string[]
  /** `false` starts the handler without waiting for the subscriber's previous one. */
  ordered?: boolean | null
}

export type ManifestMcp = {
  stdio?: string[] | null
  http?: string | null
}

export type ToolStatus = {
  /** The manifest's file name without `.json`. */
  name: string
  state: ToolState
  /** Whether `version` and `capabilities` are the tool's own answer. */
  verified: boolean
  version?: string | null
  capabilities: string[]
  origin?: ToolOrigin | null
  bin: string[]
  manifestPath?: string | null
  manifest?: Manifest | null
  install?: string | null
  description?: string | null
  /** Why the tool is not ready. */
  problem?: string | null
}

export type ToolState = "ready" | "unresponsive" | "broken-bin" | "missing"

/** Where a tool's `bin` comes from. */
export type ToolOrigin = "registry" | "override"
