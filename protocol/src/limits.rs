//! The sizes past which the server and the registry refuse at once.

pub const REQUEST_BYTES: usize = 16 << 20;
/// In one JSON text. A parsed value takes up to 300 bytes, however briefly it was written.
pub const JSON_VALUES: usize = 1_000_000;
pub const BATCH_REQUESTS: usize = 1_000;
pub const CONNECTIONS: usize = 1_024;
pub const SUBSCRIPTIONS_PER_CONNECTION: u32 = 256;
pub const MANIFEST_BYTES: usize = 1 << 20;
/// Answers wrap a manifest in further levels, and clients read only 128.
pub const MANIFEST_DEPTH: usize = 64;
pub const MANIFESTS: usize = 10_000;
pub const TOOL_OUTPUT_BYTES: usize = 64 << 20;

pub fn request_is_too_long() -> crate::Error {
    crate::Error::limit(format!("the request is over the limit of {} MiB", REQUEST_BYTES >> 20))
}
