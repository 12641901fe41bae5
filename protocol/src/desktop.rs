//! The desktop methods.
