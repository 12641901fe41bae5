//! The local socket and its owner, which differ by system.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod imp;

use std::{io, path::Path};

pub use imp::*;
use interprocess::local_socket::{GenericFilePath, Name, ToFsName};

pub fn socket_name(socket: &Path) -> io::Result<Name<'_>> {
    socket.to_fs_name::<GenericFilePath>()
}
