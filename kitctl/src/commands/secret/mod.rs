//! `kitctl secret`.

mod actions;

commands! {
    /// Read, store or delete a secret in the system's keyring
    #[command(subcommand)]
    Secret(actions::Action),
}
