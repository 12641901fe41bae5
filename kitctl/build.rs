//! Links the unwinder statically on Linux: loading `libgcc_s` is a tenth of a whole `kitctl ls`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu")) {
        println!("cargo::rustc-link-lib=static:+whole-archive=gcc_eh");
    }
}
