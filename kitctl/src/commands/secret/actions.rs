use std::io::IsTerminal;

use kit_protocol::{
    Error, ErrorCode, IoContext, Result,
    credentials::{
        CredentialBackend, DeleteSecret, ResolveSecret, SecretAddress, SecretText, SetSecret,
    },
};

use crate::{
    app::{App, Exit, note, write_exactly},
    input,
    text::{self, Tone},
};

const WAITING: &str = "waiting for the keyring, which may be asking for its password";

#[derive(clap::Subcommand)]
pub enum Action {
    /// Print a secret
    Get {
        #[command(flatten)]
        address: Address,
        /// A variable that is used instead, unless it is empty
        #[arg(long, value_name = "NAME")]
        env_var: Option<String>,
    },
    /// Store a secret, read from stdin or else asked for
    Set(Address),
    /// Delete a secret
    Delete(Address),
}

#[derive(clap::Args)]
pub struct Address {
    /// What the secret is for, such as a tool's name
    service: String,
    /// Whose it is
    account: String,
    /// How long the keyring may take [default: 60]
    #[arg(long, value_name = "SECS", value_parser = input::seconds_as_ms)]
    timeout: Option<u64>,
}

impl Action {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        match self {
            Self::Get { address, env_var } => get(app, &address, env_var),
            Self::Set(address) => {
                let request = SetSecret { address: address.on_wire(), secret: read(&address)? };
                let stored = app.call_slow(WAITING, &request)?;
                warn(app, stored.warning.as_deref());
                app.done(&stored, |stored| match stored.backend {
                    CredentialBackend::File => format!("stored {address} (file, not encrypted)"),
                    backend => format!("stored {address} ({backend})"),
                })
            }
            Self::Delete(address) => {
                let result =
                    app.call_slow(WAITING, &DeleteSecret { address: address.on_wire() })?;
                warn(app, result.warning.as_deref());
                app.done(&result, |result| match result.deleted {
                    true => format!("deleted {address} ({})", result.backend),
                    false => format!("there is no secret for {address}"),
                })
            }
        }
    }
}

impl Address {
    fn on_wire(&self) -> SecretAddress {
        SecretAddress {
            timeout_ms: self.timeout,
            ..SecretAddress::new(&self.service, &self.account)
        }
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&text::line(&format!("{} / {}", self.service, self.account)))
    }
}

fn get(app: &mut App, address: &Address, env_var: Option<String>) -> Result<Exit> {
    let found = app.call_slow(WAITING, &ResolveSecret { address: address.on_wire(), env_var })?;
    let Some(SecretText(secret)) = &found.secret else {
        let message = format!("there is no secret for {address} ({})", found.backend);
        return Err(Error::new(ErrorCode::NOT_FOUND, message)
            .with_hint("`kitctl secret set SERVICE ACCOUNT` stores one"));
    };
    if app.json || std::io::stdout().is_terminal() {
        return app.done(&found, |_| text::lines(secret));
    }
    write_exactly(secret.as_bytes());
    Ok(Exit::Success)
}

fn read(address: &Address) -> Result<SecretText> {
    let secret = if std::io::stdin().is_terminal() {
        rpassword::prompt_password(format!("Secret for {address}: ")).at("read", "the terminal")?
    } else {
        input::read_text(input::STDIN)?
    };
    // Usually a command before this one has failed, and the stored secret must not pay for it.
    Some(SecretText::without_echoed_newline(secret))
        .filter(|secret| !secret.0.is_empty())
        .ok_or_else(|| {
            Error::invalid_input("the secret is empty, so nothing was stored")
                .with_hint("pipe it to stdin; `kitctl secret delete` removes one")
        })
}

fn warn(app: &App, warning: Option<&str>) {
    if let Some(warning) = warning.filter(|_| !app.json) {
        note(&format!("{} {}", Tone::Warn.paint("warning:"), text::line(warning)));
    }
}
