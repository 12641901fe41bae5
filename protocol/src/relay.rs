//! The relay methods.
