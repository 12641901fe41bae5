//! The install feature.
