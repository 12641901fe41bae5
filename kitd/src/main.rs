use std::process::ExitCode;

fn main() -> ExitCode {
    kitd::os::process::supervise_if_asked();
    kitd::server::main()
}
