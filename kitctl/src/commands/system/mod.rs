//! Commands about kit's own place on this machine.

mod man_pages;
mod manager;
mod service;
mod uninstall;

commands! {
    /// Have the daemon start at login, or stop doing so
    #[command(subcommand)]
    Service(service::Command),
    Uninstall(uninstall::Uninstall),
    #[command(hide = true)]
    ManPages(man_pages::ManPages),
}
