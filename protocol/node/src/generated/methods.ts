// Generated from the Rust by `npm run generate`.

export const METHODS = {
  "registry.list": { effect: "repeatable", context: false },
  "registry.get": { effect: "repeatable", context: false },
  "registry.find": { effect: "repeatable", context: true },
  "registry.require": { effect: "repeatable", context: true },
  "registry.findByCapability": { effect: "repeatable", context: false },
  "registry.validate": { effect: "repeatable", context: false },
  "registry.register": { effect: "repeatable", context: false },
  "registry.unregister": { effect: "once", context: false },
  "registry.stableBin": { effect: "repeatable", context: true },
  "registry.status": { effect: "repeatable", context: true },
  "registry.subscribe": { effect: "repeatable", context: true },
  "tool.invoke": { effect: "cancellable", context: true },
  "tool.resolve": { effect: "repeatable", context: true },
  "tool.probe": { effect: "repeatable", context: true },
  "tool.conformance": { effect: "cancellable", context: true },
  "platform.which": { effect: "repeatable", context: true },
  "platform.searchDirs": { effect: "repeatable", context: true },
  "platform.batchCommand": { effect: "repeatable", context: false },
  "platform.run": { effect: "cancellable", context: true },
  "daemon.hello": { effect: "repeatable", context: false },
} as const
