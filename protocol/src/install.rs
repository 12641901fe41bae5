//! The install methods.
