//! The real-install suite.
