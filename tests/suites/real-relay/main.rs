//! The real-relay suite.
