//! Files and stdin as commands read them. The path `-` is stdin.

use std::{fs::File, io::Read, path::Path};

use kit_protocol::{Error, IoContext, Result, limits, text};
use serde::de::DeserializeOwned;

pub const STDIN: &str = "-";

pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    decode(path.as_ref(), |bytes| text::decode(bytes).map(Into::into))
}

pub fn read_json<T: DeserializeOwned>(path: impl AsRef<Path>) -> Result<T> {
    decode(path.as_ref(), text::decode_json)
}

fn decode<T>(path: &Path, decode: impl FnOnce(&[u8]) -> Result<T, String>) -> Result<T> {
    let (name, source): (_, Box<dyn Read>) = if path == STDIN {
        (Path::new("stdin"), Box::new(std::io::stdin()))
    } else {
        (path, Box::new(File::open(path).at("read", path)?))
    };
    let mut bytes = Vec::new();
    source.take(limits::REQUEST_BYTES as u64 + 1).read_to_end(&mut bytes).at("read", name)?;
    if bytes.len() > limits::REQUEST_BYTES {
        let limit = limits::REQUEST_BYTES >> 20;
        return Err(Error::limit(format!("{} is over the limit of {limit} MiB", name.display())));
    }
    decode(&bytes)
        .map_err(|problem| Error::invalid_input(format!("{} is {problem}", name.display())))
}

/// Reads an option given in seconds, fractions allowed, as milliseconds.
pub fn seconds_as_ms(seconds: &str) -> Result<u64, &'static str> {
    let seconds = seconds.parse::<f64>().ok().filter(|seconds| *seconds > 0.0);
    seconds
        .map(|seconds| (seconds * 1000.0).ceil() as u64)
        .ok_or("give a number of seconds above 0")
}

/// Whether stdin is a pipe or a file with something in it, where the system can tell.
pub fn stdin_is_redirected() -> bool {
    #[cfg(unix)]
    return std::fs::metadata("/dev/stdin").is_ok_and(|stdin| {
        stdin.len() > 0 || std::os::unix::fs::FileTypeExt::is_fifo(&stdin.file_type())
    });
    #[cfg(windows)]
    false
}
