//! The headless feature.
