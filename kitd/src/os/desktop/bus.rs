//! The session bus, on which Linux desktops offer their keyring and their notifications.

use std::{collections::HashMap, io::ErrorKind, path::PathBuf};

use kit_protocol::Context;
use zbus::{
    Address, Connection,
    address::transport::{Transport, Unix, UnixSocket},
    connection::Builder,
    zvariant::Value,
};

pub const NOTIFICATIONS: &str = "org.freedesktop.Notifications";
const BUS: &str = "org.freedesktop.DBus";
const BUS_PATH: &str = "/org/freedesktop/DBus";

/// The caller's bus, or else the user's standard one, if `service` runs there or can be started.
///
/// Nothing means that there is no such service. A bus that is there and refuses is an error.
pub async fn offering(service: &str, ctx: &Context) -> zbus::Result<Option<Connection>> {
    for address in addresses(ctx) {
        match Builder::address(address)?.build().await {
            Ok(bus) => return Ok(offers(&bus, service).await?.then_some(bus)),
            Err(error) if nobody_listens(&error) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

fn addresses(ctx: &Context) -> impl Iterator<Item = Address> {
    let own = ctx.var("DBUS_SESSION_BUS_ADDRESS").unwrap_or_default().split(';');
    // The other kinds start a program, which would get the daemon's environment.
    let own = own.filter(|one| ["unix:", "tcp:", "nonce-tcp:"].iter().any(|k| one.starts_with(k)));
    let usual = || PathBuf::from(format!("/run/user/{}", kit_protocol::os::user_id()));
    let runtime = ctx.non_empty("XDG_RUNTIME_DIR").map_or_else(usual, |dir| ctx.absolute(dir));
    let standard = Transport::Unix(Unix::new(UnixSocket::File(runtime.join("bus"))));
    own.filter_map(|address| address.parse().ok()).chain([Address::new(standard)])
}

fn nobody_listens(error: &zbus::Error) -> bool {
    let cause = match error {
        zbus::Error::InputOutput(cause) | zbus::Error::Connection(cause, _) => cause,
        _ => return false,
    };
    crate::os::files::is_absent(cause) || cause.kind() == ErrorKind::ConnectionRefused
}

async fn offers(bus: &Connection, service: &str) -> zbus::Result<bool> {
    for list in ["ListNames", "ListActivatableNames"] {
        let reply = bus.call_method(Some(BUS), BUS_PATH, Some(BUS), list, &()).await?;
        if reply.body().deserialize::<Vec<&str>>()?.contains(&service) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Tells the process that now runs `service` from any other, on this bus or another.
pub async fn provider(bus: &Connection, service: &str) -> Option<String> {
    let reply = bus.call_method(Some(BUS), BUS_PATH, Some(BUS), "GetNameOwner", &service).await;
    Some(format!("{}{}", bus.server_guid(), reply.ok()?.body().deserialize::<&str>().ok()?))
}

/// `summary` is plain text, and `body` is markup.
pub async fn notify(bus: &Connection, summary: &str, body: &str) -> zbus::Result<()> {
    let (replaces, icon, actions, until_default) = (0_u32, "", Vec::<&str>::new(), -1_i32);
    let hints = HashMap::<&str, Value<'_>>::new();
    let arguments = ("kit", replaces, icon, summary, body, actions, hints, until_default);
    let (name, path) = (Some(NOTIFICATIONS), "/org/freedesktop/Notifications");
    bus.call_method(name, path, name, "Notify", &arguments).await.map(drop)
}
