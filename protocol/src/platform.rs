//! The platform methods.
