//! kit on a machine: services, upgrade, removal, and what only Windows has.

#[cfg(unix)]
mod service;
#[cfg(windows)]
mod windows;

use std::{
    env::consts::EXE_SUFFIX,
    fs,
    path::{Path, PathBuf},
};

use kit_tests::{World, program};

/// Copies both programs into `folder` and makes the world use that `kitd`. Gives `kitctl`'s path.
fn install_copy(world: &mut World, folder: &Path) -> PathBuf {
    fs::create_dir_all(folder).unwrap();
    let [kitd, kitctl] = ["kitd", "kitctl"].map(|name| {
        let copy = folder.join(format!("{name}{EXE_SUFFIX}"));
        // Running a file that was just written can fail while another test is forking.
        fs::hard_link(program(name), &copy)
            .or_else(|_| fs::copy(program(name), &copy).map(drop))
            .unwrap();
        copy
    });
    world.set("KIT_DAEMON", kitd);
    kitctl
}
