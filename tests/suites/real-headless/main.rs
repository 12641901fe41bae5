//! The real-headless suite.
