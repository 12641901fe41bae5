//! The one way in which users' files are edited.
