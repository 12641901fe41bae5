//! The install suite.
