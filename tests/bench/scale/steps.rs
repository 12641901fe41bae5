//! One round of work. Each round leaves the world ready for the next.

/// A method, its parameters, kitctl's arguments and a Node expression.
///
/// Without arguments the method goes through `kitctl call`; without an expression Node has no export
/// for it. `$MANIFEST`, `$INTEGRATION`, `$BIN` and `$KITCTL` stand for JSON. Every command gets
/// the same line of JSON on its stdin.
pub type Step = [&'static str; 4];

#[rustfmt::skip]
pub const STEPS: &[Step] = &[
    ["daemon.status", "{}", "", ""],
    ["rpc.discover", "{}", "", ""],
    ["registry.list", "{}", "ls", "kit.listTools()"],
    ["registry.get", r#"{"name":"tool-3"}"#, "", "kit.readManifest('tool-3')"],
    ["registry.find", r#"{"name":"tool-3"}"#, "", "kit.findTool('tool-3')"],
    ["registry.require", r#"{"name":"tool-3"}"#, "find tool-3", "kit.requireTool('tool-3', 'hint')"],
    ["registry.findByCapability", r#"{"capability":"memory.search"}"#, "find --capability memory.search", "kit.findByCapability('memory.search')"],
    ["registry.validate", r#"{"manifest":$MANIFEST}"#, "", ""],
    ["registry.register", r#"{"manifest":$MANIFEST}"#, "register ../manifest.json", "kit.registerTool($MANIFEST)"],
    ["registry.unregister", r#"{"name":"extra"}"#, "unregister extra", "kit.unregisterTool('extra')"],
    ["registry.stableBin", r#"{"name":"extra","version":"1.0.0","fallback":[]}"#, "", "kit.stableBin('extra', '1.0.0', ['x'])"],
    ["registry.status", "{}", "", ""],
    ["daemon.doctor", "{}", "doctor", ""],
    ["tool.resolve", r#"{"tool":"tool-3"}"#, "", ""],
    ["tool.probe", r#"{"bin":$BIN}"#, "", "kit.probeCapabilities($BIN)"],
    ["tool.invoke", r#"{"tool":"tool-3","args":["echo"]}"#, "invoke tool-3 -- echo", "kit.invokeTool({ manifest: $MANIFEST, bin: $BIN }, ['echo'])"],
    ["tool.conformance", r#"{"bin":$BIN}"#, "", "kit.checkConformance($BIN)"],
    ["platform.which", r#"{"command":"git"}"#, "", "kit.which('git')"],
    ["platform.run", r#"{"argv":["true"]}"#, "", "kit.run('true', [])"],
    ["events.listeners", r#"{"tool":"bita"}"#, "events bita", "kit.registryListeners('bita')"],
    ["events.graph", "{}", "events", ""],
    ["events.history", r#"{"limit":20}"#, "history", ""],
    ["events.get", r#"{"seq":95}"#, "history 95", ""],
    ["events.dismiss", r#"{"id":"all"}"#, "dismiss all", ""],
    ["credentials.set", r#"{"service":"s","account":"a","secret":"x"}"#, "secret set s a", "store.set('s', 'a', 'x')"],
    ["credentials.get", r#"{"service":"s","account":"a"}"#, "secret get s a", "store.get('s', 'a')"],
    ["credentials.delete", r#"{"service":"s","account":"a"}"#, "secret delete s a", "store.delete('s', 'a')"],
    ["agents.detect", "{}", "agents", "kit.agents.detectAgents()"],
    ["agents.findBinary", r#"{"agent":"claude"}"#, "", "kit.agents.findAgentBinary('claude')"],
    ["agents.pick", "{}", "", "kit.agents.pickHeadlessAgent()"],
    ["agents.run", r#"{"agent":"claude","prompt":"hi"}"#, "run --agent claude hi", "kit.agents.runHeadless({ agent: 'claude', prompt: 'hi', cwd: '.' })"],
    ["agents.runs", "{}", "runs", ""],
    ["integration.install", r#"{"integration":$INTEGRATION}"#, "integration install ../integration.json", "kit.agents.installIntegration($INTEGRATION)"],
    ["integration.status", "{}", "integration status", ""],
    ["integration.uninstall", r#"{"tool":"extra"}"#, "integration uninstall extra", "kit.agents.uninstallIntegration($INTEGRATION)"],
    ["relay.init", r#"{"kitctl":$KITCTL}"#, "relay init", ""],
    ["relay.hook", r#"{"agent":"claude","event":"SessionStart","payload":"{}"}"#, "hook claude SessionStart", ""],
    ["relay.save", r#"{"narrative":"Next step: measure."}"#, "relay save", ""],
    ["relay.show", "{}", "relay show", ""],
    ["relay.next", "{}", "relay next", ""],
    ["relay.why", r#"{"topic":"cache"}"#, "relay why cache", ""],
    ["relay.share", r#"{"topic":"cache"}"#, "", ""],
    ["relay.cost", "{}", "relay cost", ""],
    ["relay.doctor", "{}", "relay doctor", ""],
    ["relay.uninstall", r#"{"scope":"project"}"#, "relay uninstall", ""],
    // Last, so that its handlers can be waited for before anything else is timed.
    ["events.emit", r#"{"events":[{"tool":"source","event":"tick"}]}"#, "emit source tick", "kit.fireEvents([{ tool: 'source', event: 'tick', attributes: {}, document: {} }], { logPath: '../events.log' })"],
];
