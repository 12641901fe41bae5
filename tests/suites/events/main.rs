//! The events suite.
