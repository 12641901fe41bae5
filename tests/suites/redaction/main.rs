//! The redaction suite.
