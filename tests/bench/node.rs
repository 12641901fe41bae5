//! The Node client's lookups, beside a script that reads the registry itself.

use std::{fs, path::Path, process::Command, time::Duration};

use kit_tests::{Outcome, World, program};
use serde_json::json;

use crate::measure::{self, Report, Target};

/// A module, its function and the argument.
type Lookup = [&'static str; 3];

const CLIENT: &str = "@kikedealba/kit/registry";
const BY_NAME: Lookup = [CLIENT, "findTool", "tool-3"];
const BY_CAPABILITY: Lookup = [CLIENT, "findByCapability", "only.tool-3"];
const SCAN: Lookup = ["disk/scan", "findByCapability", "only.tool-3"];
const READ_ONE: Lookup = ["disk/scan", "findTool", "tool-3"];

pub fn run(report: &mut Report) {
    let package = Path::new(env!("CARGO_MANIFEST_DIR")).join("../protocol/node");
    for args in [&["ci", "--silent"][..], &["run", "--silent", "build"]] {
        measure::process(Command::new("npm").args(args).current_dir(&package));
    }
    let node = measure::node();
    for (tools, repeats) in [(7, 500), (1_000, 5)] {
        let world = world_with(tools, &package);
        let sampler = |lookup: Lookup, repeats: usize| {
            let mut command = world.command(&node);
            command.arg("lookup.mjs").args(lookup).arg(repeats.to_string());
            move || {
                let outcome = Outcome::of(&mut command);
                let nanoseconds = outcome.stdout.trim().parse();
                Duration::from_nanos(nanoseconds.unwrap_or_else(|_| panic!("{outcome:?}")))
            }
        };
        let moments = [
            ("first, with the import", 0, Target::Within(1.0)),
            ("later", repeats, Target::Faster(5.0)),
        ];
        for (moment, repeats, target) in moments {
            let samples = if tools == 7 && repeats == 0 { 60 } else { 5 };
            let mut samplers =
                [BY_NAME, BY_CAPABILITY, SCAN, READ_ONE].map(|it| sampler(it, repeats));
            let samplers = samplers.each_mut().map(|it| it as &mut dyn FnMut() -> Duration);
            let [by_name, by_capability, scan, read_one] = measure::medians(samples, samplers);
            let work = |function| format!("Node `{function}`, {tools} tools, {moment}");
            let scanning = "Node scanning the registry";
            report.row(&work("findTool"), by_name, scanning, scan, target);
            report.row(&work("findByCapability"), by_capability, scanning, scan, target);
            if tools == 7 {
                let reading = "Node reading the one manifest";
                report.row(&work("findTool"), by_name, reading, read_one, Target::None);
            }
        }
    }
}

/// A running daemon, and a project in which the client and the baseline are both packages.
fn world_with(tools: usize, package: &Path) -> World {
    let mut world = World::new();
    let copy =
        |from: &Path, to: &str| kit_tests::write(world.root.join(to), fs::read(from).unwrap());
    copy(&package.join("bench/lookup.js"), "lookup.mjs");
    copy(&package.join("bench/scan.js"), "node_modules/disk/scan.js");
    for file in ["package.json", "dist/kit.js", "dist/registry.js"] {
        copy(&package.join(file), &format!("node_modules/@kikedealba/kit/{file}"));
    }
    let baseline = json!({ "type": "module", "exports": { "./scan": "./scan.js" } });
    kit_tests::write(world.root.join("node_modules/disk/package.json"), baseline.to_string());
    for name in (0..tools).map(|index| format!("tool-{index}")) {
        let mut manifest = world.manifest(&name);
        manifest["capabilities"] = json!(["demo.read", format!("only.{name}")]);
        world.put(&manifest);
    }
    world.client().start_daemon().unwrap();
    // So that the client has to look for kitd, as it does for users.
    let path = [world.root.join("bin"), program("kitd").parent().unwrap().into()];
    world.set("PATH", std::env::join_paths(path).unwrap()).env.remove("KIT_DAEMON");
    world
}
