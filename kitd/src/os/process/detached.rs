//! Children that outlive the daemon.
