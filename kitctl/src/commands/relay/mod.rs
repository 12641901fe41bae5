commands! {}

pub fn run_if_hook(_args: &[std::ffi::OsString]) -> Option<std::process::ExitCode> {
    None
}
