//! A file for each command, grouped by area. Doc comments are the `--help`.

/// Declares an enum of commands whose every variant holds something with a `run` method.
macro_rules! commands {
    ($($(#[$attribute:meta])* $variant:ident($inner:ty),)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($(#[$attribute])* $variant($inner),)*
        }

        impl Command {
            pub fn run(self, _app: &mut crate::app::App) -> kit_protocol::Result<crate::app::Exit> {
                match self {
                    $(Self::$variant(command) => command.run(_app),)*
                }
            }
        }
    };
}

mod agents;
mod daemon;
mod events;
mod integration;
mod own;
mod registry;
pub mod relay;
mod secret;
mod system;

commands! {
    #[command(flatten)]
    Registry(registry::Command),
    #[command(flatten)]
    Events(events::Command),
    #[command(flatten)]
    Secret(secret::Command),
    #[command(flatten)]
    Agents(agents::Command),
    #[command(flatten)]
    Integration(integration::Command),
    #[command(flatten)]
    Relay(relay::Command),
    /// Start, stop or inspect the daemon
    #[command(subcommand)]
    Daemon(daemon::Command),
    #[command(flatten)]
    System(system::Command),
    #[command(flatten)]
    Own(own::Command),
}
