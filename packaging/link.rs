//! The build script of both programs. It links the unwinder statically on Linux, since loading
//! `libgcc_s` is a tenth of a whole `kitctl ls`, and of the start of each child's supervisor.

fn main() {
    println!("cargo::rerun-if-changed=../packaging/link.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu")) {
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    }
}
