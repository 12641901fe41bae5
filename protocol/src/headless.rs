//! The headless methods.
