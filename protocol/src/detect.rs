//! The detect methods.
