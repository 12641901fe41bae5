//! The one error shape, from the daemon's core to the terminal.

use std::{borrow::Cow, fmt, io, path::Path};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What a program matches on. Each area declares its own codes beside its methods.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct ErrorCode(Cow<'static, str>);

impl ErrorCode {
    pub const PARSE_ERROR: Self = Self::new("PARSE_ERROR");
    pub const INVALID_REQUEST: Self = Self::new("INVALID_REQUEST");
    pub const METHOD_NOT_FOUND: Self = Self::new("METHOD_NOT_FOUND");
    pub const INVALID_PARAMS: Self = Self::new("INVALID_PARAMS");
    pub const INTERNAL: Self = Self::new("INTERNAL");
    pub const CONTEXT_REQUIRED: Self = Self::new("CONTEXT_REQUIRED");
    pub const LIMIT_EXCEEDED: Self = Self::new("LIMIT_EXCEEDED");
    pub const INVALID_INPUT: Self = Self::new("INVALID_INPUT");
    pub const NOT_FOUND: Self = Self::new("NOT_FOUND");
    pub const IO: Self = Self::new("IO");
    pub const TIMEOUT: Self = Self::new("TIMEOUT");
    pub const CANCELLED: Self = Self::new("CANCELLED");
    pub const USAGE: Self = Self::new("USAGE");
    pub const UNKNOWN_COMMAND: Self = Self::new("UNKNOWN_COMMAND");
    /// The daemon does not serve this peer. Nothing was done.
    pub const PEER_REFUSED: Self = Self::new("PEER_REFUSED");
    /// The daemon is on its way out. Nothing was done, so the request may be sent again.
    pub const DAEMON_STOPPING: Self = Self::new("DAEMON_STOPPING");
    /// The connection ended before the answer: the request may or may not have taken effect.
    pub const CONNECTION_LOST: Self = Self::new("CONNECTION_LOST");
    pub const DAEMON_MISSING: Self = Self::new("DAEMON_MISSING");
    pub const DAEMON_UNAVAILABLE: Self = Self::new("DAEMON_UNAVAILABLE");
    pub const PROTOCOL_MISMATCH: Self = Self::new("PROTOCOL_MISMATCH");

    pub const fn new(code: &'static str) -> Self {
        Self(Cow::Borrowed(code))
    }

    /// `<TOOL>_MISSING`, the code of a required tool that is absent or falls short.
    pub fn tool_missing(tool: &str) -> Self {
        Self(format!("{}_MISSING", tool.to_uppercase().replace('-', "_")).into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The number that JSON-RPC carries beside this code.
    pub fn json_rpc_number(&self) -> i32 {
        const STANDARD: [(ErrorCode, i32); 5] = [
            (ErrorCode::PARSE_ERROR, -32700),
            (ErrorCode::INVALID_REQUEST, -32600),
            (ErrorCode::METHOD_NOT_FOUND, -32601),
            (ErrorCode::INVALID_PARAMS, -32602),
            (ErrorCode::INTERNAL, -32603),
        ];
        STANDARD.iter().find(|(code, _)| code == self).map_or(-32000, |(_, number)| *number)
    }
}

/// A failure: `error.data` in JSON-RPC, and `error` in an envelope.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ErrorData")]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
    /// What to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// Facts particular to the code, such as a child's exit status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<Value>>,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None, details: None }
    }

    pub fn invalid_params(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::INVALID_PARAMS, message)
    }

    pub fn invalid_input(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::INVALID_INPUT, message)
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::LIMIT_EXCEEDED, message)
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(ErrorCode::INTERNAL, format!("kit failed unexpectedly: {cause}"))
            .with_hint("this is a fault in kit; `kitctl daemon logs` may say more")
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub fn with_details(mut self, details: impl Serialize) -> Self {
        self.details = serde_json::to_value(details).ok().map(Box::new);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Names the action and the file in an I/O failure: `fs::read(path).at("read", path)`.
pub trait IoContext<T> {
    fn at(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn at(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| {
            let path = path.as_ref().display();
            Error::new(ErrorCode::IO, format!("cannot {action} {path}: {cause}"))
        })
    }
}
