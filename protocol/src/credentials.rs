//! The credentials methods.
