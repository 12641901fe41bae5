//! The events feature.
