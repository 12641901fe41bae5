//! The real-keyring suite.
