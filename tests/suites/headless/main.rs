//! The headless suite.
