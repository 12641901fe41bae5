//! The registry suite.
