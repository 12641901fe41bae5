//! The events methods.
