//! The server on an in-memory connection, for what no real method can be made to do.
