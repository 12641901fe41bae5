//! The credentials suite.
