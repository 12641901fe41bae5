//! The credentials feature.
